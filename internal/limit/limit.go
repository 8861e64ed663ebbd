// Package limit states the sizes beyond which Grid refuses its input.
// docs/limits.md lists them for users; change both together.
package limit

import "time"

const (
	// Line is the size in bytes of the longest input record: a line, a CSV row or a JSON Lines value.
	Line = 64 << 20

	// Key is the size in bytes of the longest encoded key. Any line fits, so lines can be sorted.
	Key = Line

	// Value is the size in bytes of the largest encoded argument, result, emitted value or output row.
	Value = 256 << 20

	// Depth is how deeply lists, maps and structs may nest in a value.
	Depth = 1000

	// Plugin is the size in bytes of the largest plugin file.
	Plugin = 1 << 30

	// Jobs is the largest number of jobs that one split may return.
	Jobs = 10_000_000

	// FlowSteps is the largest number of steps that one flow may run.
	FlowSteps = 10_000

	// FlowDepth is how many flows may be within one another.
	FlowDepth = 8

	// RecordKey is the size in bytes of the longest key in a cache. Escaped, it fits a NATS subject.
	RecordKey = 1 << 10

	// Record is the size in bytes of the largest encoded record in a cache.
	Record = 4 << 20

	// Writes is the largest number of writes in one transaction: JetStream's largest atomic batch,
	// less the receipt.
	Writes = 999

	// Transaction is the size in bytes of all that one transaction may write.
	Transaction = 16 << 20

	// Checkpoint is the size in bytes of the largest encoded checkpoint.
	Checkpoint = 16 << 20

	// Statement is the size in bytes of the longest SQL statement.
	Statement = 16 << 20

	// StatementWrites is the size in bytes of all that one SQL statement may write.
	StatementWrites = 1 << 30

	// Elements is the length of the longest list or string that one call of a SQL function makes to order.
	Elements = 16 << 20

	// QueryTime is how long a SQL statement may take, unless it says otherwise.
	QueryTime = 10 * time.Minute
)

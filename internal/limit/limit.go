// Package limit states the sizes beyond which Grid refuses its input.
// docs/limits.md lists them for users; change both together.
package limit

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

	// Checkpoint is the size in bytes of the largest encoded checkpoint.
	Checkpoint = 16 << 20
)

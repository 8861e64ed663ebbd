package main

import (
	"context"
	"fmt"
	"time"
)

// A setup is what a system starts, once for all the workloads that ask for it.
type setup string

const (
	cold     setup = "cold"   // nothing: each request starts a lone node, and is timed with that
	files    setup = "files"  // one process on all cores
	idle     setup = "idle"   // three nodes that get no work
	inMemory setup = "memory" // three nodes and a client, with three copies of each record in memory
	onDisk   setup = "disk"   // the same, with each write synced to disk
)

const (
	clusterSize = 3

	// requestTimeout turns a system that hangs into one that has failed.
	requestTimeout = 10 * time.Minute
)

// A system is Grid or a peer.
type system struct {
	name  string
	start func(context.Context, setup) (driver, error)
}

// A driver has a started system do and time single pieces of work. It neither repeats them nor judges their answers.
type driver interface {
	do(context.Context, request) (reply, error)

	// addWorker adds a node that runs jobs and holds no data. kill is kill -9.
	addWorker(context.Context) (kill func(), err error)

	// resident returns the mean memory of the three nodes, in MiB.
	resident() (float64, error)
	stop()
}

// An op is what a request asks for. The comments name the fields that it reads, and its answer.
type op string

const (
	opWays  op = "ways"  // the ways to do the op in text, between commas
	opNodes op = "nodes" // how many there are

	opWordCount op = "wordcount" // from input to output, which is a file or a folder of parts
	opSort      op = "sort"
	opWeather   op = "weather"
	opStore     op = "store" // input, as the dataset
	opCount     op = "count" // the dataset's words, to output

	opNaps op = "naps" // count jobs that sleep for each; how many ran

	opCreate op = "create" // the cache of sales, for the op in text
	opDrop   op = "drop"   // what create or stock has made
	opLoad   op = "load"   // the sales from 0, until count or span is reached; how many
	opSize   op = "size"   // how many sales there are
	opScan   op = "scan"   // their quantities by region, as rows

	opStock op = "stock" // tables with count sales and all customers
	opQuery op = "query" // the rows of text
	opJoin  op = "join"  // the same, where the planner may need a hint

	// These make the request's calls, and answer with a tally. Those of SQL run text.
	opGet     op = "get"
	opPut     op = "put"
	opNear    op = "near"
	opByKey   op = "by-key"
	opByIndex op = "by-index"
	opInsert  op = "insert"
	opUpdate  op = "update"
	opEcho    op = "echo"
)

type request struct {
	op            op
	way           string
	input, output string
	text          string
	distributed   bool // the query joins rows of different partitions
	count         int
	span, each    time.Duration
	callers       int
	keys          keyOrder
}

// line spells a request for a peer's driver.
func (r request) line() string {
	return fmt.Sprintf("op=%s\tway=%s\tinput=%s\toutput=%s\ttext=%s\tdistributed=%t\tcount=%d\tspan=%d\teach=%d\tcallers=%d\tfirst=%d\tstride=%d\tkeys=%d\n",
		r.op, r.way, r.input, r.output, r.text, r.distributed, r.count, r.span, r.each, r.callers, r.keys.first, r.keys.stride, r.keys.count)
}

type reply struct {
	took   time.Duration
	answer string
}

package protocol

import (
	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/job"
)

// A Step is one of the functions that make up a task.
type Step uint8

// The steps, with what each takes and gives.
const (
	StepDescribe  Step = iota // nothing → []TaskInfo
	StepCheck                 // Arg → the task's argument
	StepSplit                 // the task's argument → JobList
	StepJob                   // a job's argument → its result
	StepFold                  // nothing, asking for the jobs' results → the task's value
	StepMap                   // ReadJob → MapOutput
	StepReduce                // ReduceJob → Part
	StepTransform             // ReadJob → Part
)

// An Arg is a task's argument as the submitter gave it. Neither field set means the zero value.
type Arg struct {
	Value codec.Raw `json:"value,omitempty"`
	Text  *string   `json:"text,omitempty"` // JSON, or plain text for a string
}

// An Invocation is the argument of a record function's job.
type Invocation struct {
	Cache string       `json:"cache"`
	Key   affinity.Key `json:"key"`
	Arg   Arg          `json:"arg"`
}

// NewInvocation encodes a key and an argument.
func NewInvocation[T any](cache string, key any, arg T) (in Invocation, err error) {
	if in.Key, err = affinity.KeyOf(key); err == nil {
		in.Arg.Value, err = codec.Marshal(arg)
	}
	in.Cache = cache
	return in, err
}

// A JobList is the jobs of one stage.
type JobList struct {
	Args       []codec.Raw     `json:"args"`
	Placements []job.Placement `json:"placements,omitempty"` // one a job, or none
}

// A Desk is where a job that reads or writes bulk data works. The worker fills it in, having copied
// whatever the job needs into local files: a task process touches nothing else, and reaches them
// through package jobfile.
type Desk struct {
	Output string `json:"output"` // the file to write; temporary files may add to its name
	Temp   string `json:"temp"`   // a folder for the job alone
	Budget int64  `json:"budget"` // bytes of memory for sorting and merging
}

// A ReadJob is a stretch of input for a mapper or a transform.
type ReadJob struct {
	Spans []block.Span  `json:"spans"`
	Cache *cacheop.Scan `json:"cache,omitempty"` // in place of spans
	Desk  Desk          `json:"desk"`
}

// A MapOutput is the sorted pairs of one map job.
type MapOutput struct {
	File   string         `json:"file"` // on the node that ran the job
	Sorted shuffle.Output `json:"sorted"`
}

// A MapFile is as much of a [MapOutput] as it takes to find keys in it.
type MapFile struct {
	File string        `json:"file"`
	Runs []shuffle.Run `json:"runs"`
}

// A ReduceJob is a range of keys for a reducer.
type ReduceJob struct {
	Range   shuffle.Range        `json:"range"`
	Files   map[string][]MapFile `json:"files,omitempty"`   // by node id, as the coordinator knows them
	Extents []shuffle.Extent     `json:"extents,omitempty"` // as the worker has gathered them
	Desk    Desk                 `json:"desk"`
}

// A Part is the output rows of one job, numbered from 1.
type Part struct {
	Spans []block.Span `json:"spans"`
	Rows  int64        `json:"rows"`
}

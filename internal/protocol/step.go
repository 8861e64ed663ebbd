package protocol

import (
	"cmp"
	"fmt"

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
	StepTop                   // ReadJob of each job's best rows → Part
	StepFlow                  // the task's argument, asking for other runs → its value, or the key of the run with its rows
	StepSQL                   // a fragment of a query → its rows; the node runs it itself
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
	Temp   string `json:"temp"`   // a folder for the job alone, which is made with its first file
	Budget int64  `json:"budget"` // bytes of memory for sorting and merging
}

// A ReadJob is a stretch of input for a mapper or a transform.
type ReadJob struct {
	Spans  []block.Span  `json:"spans"`
	Cache  *cacheop.Scan `json:"cache,omitempty"`   // in place of spans
	Right  bool          `json:"right,omitempty"`   // it is of a join's second input
	MaxBad int64         `json:"max_bad,omitempty"` // how many bad records may be passed over

	// Partitions is the cache's number of them, if the mapper is to find out whether it is [MapOutput.Confined].
	Partitions int `json:"partitions,omitempty"`

	Desk Desk `json:"desk"`
}

// A MapOutput is the sorted pairs of one map job.
type MapOutput struct {
	File     string         `json:"file"` // on the node that ran the job
	Sorted   shuffle.Output `json:"sorted"`
	Right    bool           `json:"right,omitempty"`
	Confined bool           `json:"confined,omitempty"` // all keys, as affinity keys, are of the partition that was read
	Rejects  Rejects        `json:"rejects,omitzero"`
}

// MapFile returns where the output is.
func (o *MapOutput) MapFile() MapFile {
	return MapFile{File: o.File, Runs: o.Sorted.Runs, Right: o.Right}
}

// A MapFile is as much of a [MapOutput] as it takes to find keys in it.
type MapFile struct {
	File  string        `json:"file"`
	Runs  []shuffle.Run `json:"runs"`
	Right bool          `json:"right,omitempty"`
}

// Locate returns the extents that hold a range of keys. The file must be on this machine.
func (f MapFile) Locate(keys shuffle.Range) ([]shuffle.Extent, error) {
	extents, err := shuffle.Locate(f.File, f.Runs, keys)
	for i := range extents {
		extents[i].Right = f.Right
	}
	return extents, err
}

// A ReduceJob is a range of keys for a reducer.
type ReduceJob struct {
	Range   shuffle.Range        `json:"range"`
	Files   map[string][]MapFile `json:"files,omitempty"`   // by node id, as the coordinator knows them
	Extents []shuffle.Extent     `json:"extents,omitempty"` // as the worker has gathered them
	Desk    Desk                 `json:"desk"`
}

// Input returns what the job reads, once the worker has filled it in.
func (j *ReduceJob) Input() shuffle.Input {
	return shuffle.Input{Extents: j.Extents, Budget: j.Desk.Budget, TempDir: j.Desk.Temp}
}

// A Part is the output rows of one job, numbered from 1.
type Part struct {
	Spans   []block.Span `json:"spans"`
	Rows    int64        `json:"rows"`
	Rejects Rejects      `json:"rejects,omitzero"`
}

// Rejects are the bad records that have been passed over, as rows of [job.Reject].
type Rejects struct {
	Count int64        `json:"count"`
	First string       `json:"first"` // its place and fault
	Spans []block.Span `json:"spans"`
}

// Add appends later rejects.
func (r *Rejects) Add(later Rejects) {
	r.Count, r.First, r.Spans = r.Count+later.Count, cmp.Or(r.First, later.First), append(r.Spans, later.Spans...)
}

// Within returns a permanent error if there are more than the user allows.
func (r *Rejects) Within(most int64) error {
	if r.Count <= most {
		return nil
	}
	return job.Fail("", fmt.Errorf("more bad records than the %d that --max-bad-records allows, such as %s", most, r.First))
}

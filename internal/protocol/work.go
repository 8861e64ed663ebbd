// Package protocol defines what clients, nodes and task processes say to each other.
//
// A dispatcher (a run's coordinator, or a client that makes a call) opens a session and sends
// batches of jobs to workers, which pass them to task processes and report back.
package protocol

import (
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/job"
)

// Version is spoken between a node and a task process. Raise it with any change that an older
// plugin would misunderstand.
const Version = 4

// A Lane says which of a node's slots a session's jobs take.
type Lane uint8

// The lanes.
const (
	LaneJob    Lane = iota // the slots that runs share
	LaneCall               // slots and processes of their own, so that runs cannot starve calls
	LaneDriver             // no slot: a reduce waits for jobs, which must be able to run
)

// Work is what all batches of a session share.
type Work struct {
	Run         string            `json:"run,omitempty"`  // empty for a call
	Call        string            `json:"call,omitempty"` // the call's id
	Lane        Lane              `json:"lane,omitempty"`
	Binary      Binary            `json:"binary"`
	Task        string            `json:"task"`
	Arg         codec.Raw         `json:"arg,omitempty"` // for a keyed task's setup
	Priority    int               `json:"priority,omitempty"`
	JobTimeout  time.Duration     `json:"job_timeout,omitempty"`
	MemoryLimit int64             `json:"memory_limit,omitempty"` // zero for the node's default
	Env         map[string]string `json:"env,omitempty"`          // for the task process
	Near        *cacheop.Spot     `json:"near,omitempty"`         // the record that a call was sent to
	Scheduled   *Scheduled        `json:"scheduled,omitempty"`
	KeepLocal   bool              `json:"keep_local,omitempty"` // output stays in files instead of going to the store
	Inline      bool              `json:"inline,omitempty"`     // a job's rows travel in its result, if they are few
}

// A Batch is jobs to run in order, in one slot.
type Batch struct {
	ID        uint64        `json:"id"`
	Work      Work          `json:"work"`
	Step      Step          `json:"step"`
	Alone     bool          `json:"alone,omitempty"`     // in a process that does nothing else meanwhile
	Remaining time.Duration `json:"remaining,omitempty"` // until the deadline of the call or run; clocks may differ
	Jobs      []Job         `json:"jobs"`

	Preview *cacheop.Preview `json:"preview,omitempty"` // of the work's Near; the worker adds it
}

// A Job is one attempt to apply the batch's step to an argument.
type Job struct {
	Index      int       `json:"i"`
	Attempt    int       `json:"n"`
	Arg        codec.Raw `json:"a"`
	Checkpoint []byte    `json:"c,omitempty"`
}

// Slice is how long a batch may keep its slot before it must give back the jobs it has not begun.
const Slice = 25 * time.Millisecond

// A Phase is the news in a [Report].
type Phase uint8

// A batch is taken to be running unless it is reported as queued. The last three phases end it.
const (
	Queued    Phase = iota
	Started         // after being queued
	Overran         // its slice is over; it keeps only the Running job
	Finished        // jobs without a result were not begun
	Crashed         // its process died, for the reason in Err
	InputLost       // it could not fetch the map output of the node Holder
)

// Final reports whether the phase ends a batch.
func (p Phase) Final() bool { return p >= Finished }

// A Report is news of a batch.
type Report struct {
	Batch   uint64        `json:"batch"`
	Phase   Phase         `json:"phase"`
	Results []Result      `json:"results,omitempty"`
	Elapsed time.Duration `json:"elapsed,omitempty"` // since the batch began
	Running int           `json:"running,omitempty"`
	Err     *job.Error    `json:"err,omitempty"`
	Sole    bool          `json:"sole,omitempty"` // no other batch can have caused the crash
	Holder  string        `json:"holder,omitempty"`
}

// A Result is the outcome of a job.
type Result struct {
	Index    int              `json:"i"`
	Value    codec.Raw        `json:"v,omitempty"`
	Counters map[string]int64 `json:"c,omitempty"`
	Err      *job.Error       `json:"e,omitempty"`
}

// A Question is something that a running job asks, and waits for. One of its last fields is set.
type Question struct {
	Session string `json:"session,omitempty"`
	Batch   uint64 `json:"batch"`
	Job     int    `json:"job"`

	Nodes    bool          `json:"nodes,omitempty"`
	Eligible bool          `json:"eligible,omitempty"` // the nodes that may run the run's jobs
	Cache    *cacheop.Call `json:"cache,omitempty"`
	Save     []byte        `json:"save,omitempty"`    // a checkpoint
	Results  *int          `json:"results,omitempty"` // the jobs' results, from this position on
	Flow     *FlowQuestion `json:"flow,omitempty"`
}

// An Answer replies to a [Question].
type Answer struct {
	Nodes   []job.Node     `json:"nodes,omitempty"`
	Results []codec.Raw    `json:"results,omitempty"` // none, if none came in time
	Cache   *cacheop.Reply `json:"cache,omitempty"`
	Last    bool           `json:"last,omitempty"`
	Flow    *FlowAnswer    `json:"flow,omitempty"`
}

// A LogLine is a record from a job's logger, or a line that a task process printed.
type LogLine struct {
	Time  time.Time `json:"time"`
	Node  string    `json:"node"`
	Level string    `json:"level"` // as in log/slog, or "PRINT"
	Text  string    `json:"text"`
}

// TimeoutError is the failure of a job that ran for longer than it may.
func TimeoutError(timeout time.Duration) *job.Error {
	return &job.Error{Kind: job.Failed, Message: "timed out after " + timeout.String()}
}

// MaxLog is how many bytes of log a run keeps.
const MaxLog = 8 << 20

// Size is what the line counts towards [MaxLog].
func (l LogLine) Size() int { return len(l.Text) + 64 }

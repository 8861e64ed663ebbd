package protocol

import (
	"errors"
	"time"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/job"
)

// DefaultRetries is how often a failing job is tried again unless the user says otherwise.
const DefaultRetries = 3

// A Policy is how the user wants jobs to be run.
type Policy struct {
	Labels      map[string]string `json:"labels,omitempty"` // that a node must carry
	Priority    int               `json:"priority,omitempty"`
	Retries     int               `json:"retries"`
	JobTimeout  time.Duration     `json:"job_timeout,omitempty"`
	Timeout     time.Duration     `json:"timeout,omitempty"` // of the whole run, from its submission
	MemoryLimit int64             `json:"memory_limit,omitempty"`
}

// Validate refuses settings that have no meaning.
func (p Policy) Validate() error {
	if p.Retries < 0 || p.JobTimeout < 0 || p.Timeout < 0 || p.MemoryLimit < 0 {
		return errors.New("retries, timeouts and memory limits cannot be negative")
	}
	return nil
}

// A Spec is everything that it takes to carry out a run. It is stored until the run is over.
type Spec struct {
	ID     string   `json:"id"`
	Binary Binary   `json:"binary"`
	Task   TaskInfo `json:"task"`
	Arg    Arg      `json:"arg"`
	Policy Policy   `json:"policy"`

	Input  []block.Span `json:"input,omitempty"`
	Upload string       `json:"upload,omitempty"` // owns the blobs that the client sent for this run alone

	Dataset   string `json:"dataset,omitempty"` // to publish the output as
	KeepLocal bool   `json:"keep_local,omitempty"`
}

// Work returns what the run's batches in a lane share.
func (s *Spec) Work(lane Lane) Work {
	w := Work{Run: s.ID, Lane: lane, Binary: s.Binary, Task: s.Task.Name, MemoryLimit: s.Policy.MemoryLimit}
	if lane != LaneDriver {
		w.Priority, w.JobTimeout, w.KeepLocal = s.Policy.Priority, s.Policy.JobTimeout, s.KeepLocal
	}
	if s.Task.ReadsInput() {
		w.Arg = s.Arg.Value
	}
	return w
}

// An Outcome is what a run gave: a value, rows, or a dataset.
type Outcome struct {
	Value   codec.Raw    `json:"value,omitempty"`
	Spans   []block.Span `json:"spans,omitempty"`
	Dataset string       `json:"dataset,omitempty"`
	Owner   string       `json:"owner,omitempty"`  // of the dataset as the run wrote it
	Single  bool         `json:"single,omitempty"` // it is Value
}

// A Watch asks a run's coordinator for news.
type Watch struct {
	Run  string `json:"run"`
	Log  bool   `json:"log"`  // send the log too,
	Seen int    `json:"seen"` // after this many lines
	Wait bool   `json:"wait"` // for a moment, in case the run ends
}

// A Status is a run's record with its progress, and further lines of its log.
type Status struct {
	Run job.Run   `json:"run"`
	Log []LogLine `json:"log,omitempty"`
}

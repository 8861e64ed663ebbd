package protocol

import (
	"errors"
	"time"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/job"
)

// DefaultRetries is how often a failing job is tried again unless the user says otherwise.
const DefaultRetries = 3

// A Policy is how the user wants jobs to be run.
type Policy struct {
	Labels      map[string]string `json:"labels,omitempty"` // that a node must carry
	Prefer      string            `json:"prefer,omitempty"` // which copies of partitions the jobs go to
	Priority    int               `json:"priority,omitempty"`
	Retries     int               `json:"retries"`
	MaxBad      int64             `json:"max_bad,omitempty"` // records that may be passed over
	JobTimeout  time.Duration     `json:"job_timeout,omitempty"`
	Timeout     time.Duration     `json:"timeout,omitempty"` // of the whole run, from its submission
	MemoryLimit int64             `json:"memory_limit,omitempty"`
	Env         map[string]string `json:"env,omitempty"` // for task processes; never to be shown
}

// Validate refuses settings that have no meaning.
func (p Policy) Validate() error {
	if p.Retries < 0 || p.MaxBad < 0 || p.JobTimeout < 0 || p.Timeout < 0 || p.MemoryLimit < 0 {
		return errors.New("retries, bad records, timeouts and memory limits cannot be negative")
	}
	_, err := affinity.ParsePreference(p.Prefer)
	return errors.Join(err, checkEnv(p.Env))
}

// A Spec is everything that it takes to carry out a run. It is stored until the run is over.
type Spec struct {
	ID     string   `json:"id"`
	Binary Binary   `json:"binary"`
	Task   TaskInfo `json:"task"`
	Arg    Arg      `json:"arg"`
	Policy Policy   `json:"policy"`

	Input    Source    `json:"input,omitzero"`
	Right    Source    `json:"right,omitzero"`      // the second input of a join
	HasInput bool      `json:"has_input,omitempty"` // if only an empty one
	Near     *job.Data `json:"near,omitempty"`      // for a task of one job
	Upload   string    `json:"upload,omitempty"`    // owns the blobs that the client sent for this run alone

	Sink      Sink `json:"sink,omitzero"`
	KeepLocal bool `json:"keep_local,omitempty"`

	Scheduled *Scheduled `json:"scheduled,omitempty"`
	Schedule  string     `json:"schedule,omitempty"` // whose tick it is

	Flow  string `json:"flow,omitempty"`  // the run whose step it is
	Depth int    `json:"depth,omitempty"` // how many flows it is within
}

// A Source is the records that a run reads.
type Source struct {
	Spans  []block.Span `json:"spans,omitempty"`
	Caches []string     `json:"caches,omitempty"`
}

// Work returns what the run's batches in a lane share.
func (s *Spec) Work(lane Lane) Work {
	w := Work{Run: s.ID, Lane: lane, Binary: s.Binary, Task: s.Task.Name, MemoryLimit: s.Policy.MemoryLimit, Env: s.Policy.Env, Scheduled: s.Scheduled}
	if lane != LaneDriver {
		w.Priority, w.JobTimeout, w.KeepLocal = s.Policy.Priority, s.Policy.JobTimeout, s.KeepLocal
		w.Inline = s.Sink.Dataset == "" // a dataset's blocks are all in blobs
	}
	if s.Task.ReadsInput() {
		w.Arg = s.Arg.Value
	}
	return w
}

// A Sink is where a run's output goes. The zero value keeps it for the submitter.
type Sink struct {
	Dataset string `json:"dataset,omitempty"`
	Cache   string `json:"cache,omitempty"`
	Merge   bool   `json:"merge,omitempty"` // add to the cache, rather than replace its records
}

// An Outcome is what a run gave: a value, or rows.
type Outcome struct {
	Single  bool         `json:"single,omitempty"` // it is Value
	Value   codec.Raw    `json:"value,omitempty"`
	Spans   []block.Span `json:"spans,omitempty"`
	Rejects Rejects      `json:"rejects,omitzero"`

	Sink     Sink   `json:"sink,omitzero"`
	Replaces string `json:"replaces,omitempty"` // the owner of the dataset's blobs, or the cache's content

	Stages   []job.Stage      `json:"stages,omitempty"` // for a coordinator that finishes another's run
	Counters map[string]int64 `json:"counters,omitempty"`
}

// A Recipe is what it takes to run a job again, of a run that did not succeed.
type Recipe struct {
	Work   Work            `json:"work"`
	Kind   Kind            `json:"kind"`
	Jobs   []codec.Raw     `json:"jobs"`             // the arguments of the jobs, or of the mappers
	Ranges []shuffle.Range `json:"ranges,omitempty"` // of the reducers
	Paired bool            `json:"paired,omitempty"` // see [Mappers]
}

// Mappers returns those, of so many, whose output a reducer reads. Reducers are paired if each
// joins one partition of two caches.
func Mappers(reducer, mappers int, paired bool) (read []int) {
	if paired {
		return []int{reducer, reducer + mappers/2}
	}
	for m := range mappers {
		read = append(read, m)
	}
	return read
}

// The counters that Grid keeps for itself. Their names are not text, so no task's can match them.
const (
	BytesRead        = "\xffread"
	BytesReadLocally = "\xfflocal"
	BytesShuffled    = "\xffshuffled"
	BadRecords       = "\xffbad"
)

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

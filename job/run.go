package job

import "time"

// A State is how far a run has come.
type State string

// A run goes from queued through running to one of the other three.
const (
	RunQueued    State = "queued"
	RunRunning   State = "running"
	RunSucceeded State = "succeeded"
	RunFailed    State = "failed"
	RunCanceled  State = "cancelled"
)

// Over reports whether the state is final.
func (s State) Over() bool { return s != RunQueued && s != RunRunning }

// A Run is the record of one execution of a task.
type Run struct {
	ID            string           `json:"id"`
	Task          string           `json:"task"`
	State         State            `json:"state"`
	Plugin        string           `json:"plugin"` // its SHA-256
	Coordinator   string           `json:"coordinator"`
	Priority      int              `json:"priority"`
	Schedule      string           `json:"schedule,omitempty"` // whose tick it is
	Flow          string           `json:"flow,omitempty"`     // the run whose step it is
	Scheduled     time.Time        `json:"scheduled,omitzero"` // the time that it is for
	Submitted     time.Time        `json:"submitted"`
	Finished      time.Time        `json:"finished,omitzero"`
	Stages        []Stage          `json:"stages"`
	Retries       int              `json:"retries"` // attempts beyond each job's first
	Counters      map[string]int64 `json:"counters"`
	BytesRead     int64            `json:"bytes_read"`     // from caches
	LocalShare    float64          `json:"local_share"`    // of those, from 0 to 1, that were on the job's own node
	BytesShuffled int64            `json:"bytes_shuffled"` // of map output, from one node to another
	BadRecords    int64            `json:"bad_records"`    // that were passed over
	Error         *Error           `json:"error,omitempty"`
}

// A Stage is the progress of jobs that can run side by side: all jobs of a split, or the mappers
// or the reducers of a keyed task.
type Stage struct {
	Name  string         `json:"name"`
	Jobs  int            `json:"jobs"`
	Done  int            `json:"done"`
	Nodes map[string]int `json:"nodes"` // how many jobs each node finished
}

// A Reject is a bad record that a run has passed over.
type Reject struct {
	Source string `json:"source"` // a file, "dataset:NAME" or "cache:NAME"
	Line   int64  `json:"line,omitempty"`
	Key    string `json:"key,omitempty"` // in a cache
	Error  string `json:"error"`
	Record string `json:"record"` // as it is in a text file, and otherwise as JSON
}

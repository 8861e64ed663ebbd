package protocol

// A Timeline is when and where the attempts of a run took place.
type Timeline struct {
	Spans     []Span     `json:"spans"`
	Adoptions []Adoption `json:"adoptions,omitempty"`
	Final     bool       `json:"final,omitempty"` // it reaches to the run's end
}

// An Ending is what became of attempts.
type Ending string

// The endings.
const (
	SpanRunning  Ending = "running"
	SpanDone     Ending = "done"
	SpanFailed   Ending = "failed"
	SpanLost     Ending = "lost"      // with its node, its input or its coordinator
	SpanCanceled Ending = "cancelled" // another attempt won, its stage began anew, or the run ended
)

// DriverSlot is the [Span.Slot] of a split, a reduce or a flow, which take none.
const DriverSlot = -1

// A Span is attempts of one stage that ended alike on one node.
// Times are microseconds since 1970, by the coordinator's clock.
type Span struct {
	Node   string `json:"node"`
	Slot   int    `json:"slot"`
	Stage  string `json:"stage"`
	Start  int64  `json:"start"`
	End    int64  `json:"end"`
	Busy   int64  `json:"busy"` // the sum of the attempts' durations
	Ending Ending `json:"ending"`

	// Jobs is how many attempts there were, or how many jobs a batch held that gave no results.
	Jobs int `json:"jobs"`

	// These are of the earliest of them.
	Job     int    `json:"job"`
	Attempt int    `json:"attempt"`
	Copy    bool   `json:"copy,omitempty"` // of a straggler
	Error   string `json:"error,omitempty"`
}

// An Adoption is when a run passed to another coordinator.
type Adoption struct {
	Node string `json:"node"`
	At   int64  `json:"at"`
}

package protocol

import (
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/shuffle"
)

// Between dispatchers and workers.
const (
	Orders  = bus.Topic[Order]("order")
	Updates = bus.Topic[Update]("update")
	Discard = bus.Topic[string]("discard") // to all: a run needs its map output no more
	Ask     = bus.Method[Question, Answer]("ask")
)

// From clients to coordinators.
const (
	Inspect  = bus.Method[Binary, []TaskInfo]("inspect")
	Submit   = bus.Method[*Spec, struct{}]("submit")
	Rehearse = bus.Method[*Spec, struct{}]("rehearse") // refuses what Submit would
	WatchRun = bus.Method[Watch, Status]("watch")
	Trace    = bus.Method[string, Timeline]("trace")
	Cancel   = bus.Method[string, struct{}]("cancel")
	Release  = bus.Method[string, struct{}]("release") // a run's output has been delivered
)

// Orphaned tells all coordinators the id of a run that has been let go.
const Orphaned = bus.Topic[string]("orphaned")

// To the node that holds a file.
const (
	Locate = bus.Method[Lookup, Finding]("locate")
	Read   = bus.Method[shuffle.Extent, []byte]("read")
)

// An Order goes from a dispatcher to a worker. Any order renews the session's lease there.
type Order struct {
	From    string `json:"from"` // the dispatcher's address
	Session string `json:"session"`
	Run     string `json:"run,omitempty"` // renews the lease on the run's map output too

	Batch  *Batch   `json:"batch,omitempty"`
	Revoke []uint64 `json:"revoke,omitempty"`
	Recall []uint64 `json:"recall,omitempty"` // drop those that have not begun; then as Probe
	Probe  []uint64 `json:"probe,omitempty"`  // the worker answers with those it does not know
	End    bool     `json:"end,omitempty"`
	Abort  bool     `json:"abort,omitempty"` // with End: leave no process of the session alive
}

// An Update goes from a worker to a dispatcher.
type Update struct {
	Session string    `json:"session"`
	Log     []LogLine `json:"log,omitempty"`
	Report  *Report   `json:"report,omitempty"`
	Unknown []uint64  `json:"unknown,omitempty"`
}

// A Lookup asks where a range of keys lies in some map output.
type Lookup struct {
	Files []MapFile     `json:"files"`
	Range shuffle.Range `json:"range"`
}

// A Finding answers a [Lookup]. Small extents come with their bytes, which spares a [Read] for each.
type Finding struct {
	Extents []shuffle.Extent `json:"extents"` // one without a path lies in Data
	Data    []byte           `json:"data"`
}

// MaxRead is the most that one [Read] may ask for.
const MaxRead = 512 << 10

package protocol

import "github.com/grid/grid/internal/bus"

// From operators to nodes.
const (
	// Drain says whether a node is to be drained. The answer is whether it is idle.
	Drain = bus.Method[bool, bool]("drain")
	// Nudge tells the steward that a node's entry has changed.
	Nudge = bus.Topic[struct{}]("nudge")
)

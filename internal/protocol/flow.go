package protocol

import (
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/job"
)

// Among a [FlowStep]'s sources, these stand for the flow's own input and, before a key, for the
// rows of an earlier step.
const (
	FlowInput  = "flow:input"
	FlowPrefix = "flow:"
)

// A FlowStep is a run that a flow wants, of a task in its own plugin.
type FlowStep struct {
	Task    string    `json:"task"`
	Arg     codec.Raw `json:"arg,omitempty"`
	Sources []string  `json:"sources,omitempty"`
	Left    int       `json:"left,omitempty"` // how many of them are a join's first input
	Sink    Sink      `json:"sink,omitzero"`
}

// A FlowQuestion is about one step of a flow. With only a key, it waits a while for the step to end.
type FlowQuestion struct {
	Key     string    `json:"key"`               // the same in every attempt at the flow
	Start   *FlowStep `json:"start,omitempty"`   // unless it has been
	Resumed bool      `json:"resumed,omitempty"` // the attempt has gone on from a checkpoint
	Cancel  bool      `json:"cancel,omitempty"`
	Block   *int      `json:"block,omitempty"` // of its rows
}

// A FlowAnswer replies to a [FlowQuestion].
type FlowAnswer struct {
	Over  bool       `json:"over,omitempty"`
	Err   *job.Error `json:"err,omitempty"`
	Value codec.Raw  `json:"value,omitempty"`
	Block []byte     `json:"block,omitempty"` // empty past the last
}

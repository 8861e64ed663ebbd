package cron

import (
	"cmp"
	"slices"
	"time"

	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// A Command is a run as gridctl submit is given it. Arg, Inputs and Output may hold templates.
type Command struct {
	Plugin string  `json:"plugin"`
	Task   string  `json:"task,omitempty"`
	Arg    *string `json:"arg,omitempty"` // JSON, or plain text for a string

	Inputs  []string      `json:"inputs,omitempty"`
	Left    int           `json:"left,omitempty"` // how many of them are a join's first input
	Reading input.Options `json:"reading,omitzero"`

	Output string        `json:"output,omitempty"` // a file, dataset:NAME or cache:NAME
	Merge  bool          `json:"merge,omitempty"`
	Format output.Format `json:"format,omitempty"`
	Raw    bool          `json:"raw,omitempty"`

	Near   *job.Data       `json:"near,omitempty"`
	Policy protocol.Policy `json:"policy"`
}

// At returns the command with its templates expanded.
func (c Command) At(at time.Time) (_ Command, err error) {
	expand := func(text string) string {
		expanded, failure := Expand(text, at)
		err = cmp.Or(err, failure)
		return expanded
	}
	if c.Arg != nil {
		c.Arg = new(expand(*c.Arg))
	}
	c.Inputs, c.Output = slices.Clone(c.Inputs), expand(c.Output)
	for i, source := range c.Inputs {
		c.Inputs[i] = expand(source)
	}
	return c, err
}

package protocol

import (
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/zone"
)

// From clients to the nodes that can fire schedules.
const (
	// Rescheduled names schedules that have been changed, removed or given ticks.
	Rescheduled = bus.Method[[]string, struct{}]("rescheduled")
	// CheckPaths refuses what the node would not let a schedule read or write.
	CheckPaths = bus.Method[Paths, struct{}]("paths")
)

// Paths are the files of a schedule, with their templates.
type Paths struct {
	Inputs  []string  `json:"inputs,omitempty"`
	Pending []string  `json:"pending,omitempty"` // inputs that need not exist yet
	Output  string    `json:"output,omitempty"`
	At      time.Time `json:"at"` // of the next tick
}

// A Scheduled is the time that a run is for, however late it is.
type Scheduled struct {
	At   time.Time `json:"at"`
	Zone string    `json:"zone,omitempty"`
}

// Time returns the time in its zone, or failing that with the offset that it came with. It is zero for nil.
func (s *Scheduled) Time() time.Time {
	if s == nil {
		return time.Time{}
	}
	if location, err := zone.Load(s.Zone); err == nil && s.Zone != "" {
		return s.At.In(location)
	}
	return s.At
}

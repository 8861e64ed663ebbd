package cron

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
)

// An Overlap is what becomes of a tick while an earlier one is not over.
type Overlap string

// The policies for overlap.
const (
	OverlapSkip    Overlap = "skip"
	OverlapQueue   Overlap = "queue"
	OverlapAllow   Overlap = "allow"
	OverlapReplace Overlap = "replace" // cancels the earlier run, and starts when that is over
)

// A CatchUp is which of the ticks that no node has fired in time still run.
type CatchUp string

// The policies for missed ticks.
const (
	CatchUpLatest CatchUp = "latest"
	CatchUpAll    CatchUp = "all" // within the window
	CatchUpNone   CatchUp = "none"
)

const (
	defaultWindow = 24 * time.Hour

	// maxDefinition keeps a definition within one entry of the store.
	maxDefinition = 256 << 10
)

// A Definition is all that a user says about a schedule.
type Definition struct {
	Name string `json:"name"`
	Spec string `json:"spec"`
	Zone string `json:"zone"`
	Command
	SQL string `json:"sql,omitempty"` // a statement, in place of a plugin

	Overlap Overlap       `json:"overlap"`
	Missed  CatchUp       `json:"missed"`
	Window  time.Duration `json:"window,omitempty"`
	Webhook string        `json:"webhook,omitempty"` // never to be shown
	Paused  bool          `json:"paused,omitempty"`
}

// Complete fills in the defaults, and finds the mistakes that show without a cluster.
func (d Definition) Complete() (Definition, error) {
	d.Zone, d.Overlap, d.Missed = cmp.Or(d.Zone, "UTC"), cmp.Or(d.Overlap, OverlapSkip), cmp.Or(d.Missed, CatchUpLatest)
	if d.Missed == CatchUpAll {
		d.Window = cmp.Or(d.Window, defaultWindow)
	}
	var badStatement error
	if d.SQL != "" {
		d, badStatement = d.completeStatement()
	}
	_, badSpec := ParseSpec(d.Spec, d.Zone, time.Time{})
	_, badTemplate := d.At(time.Time{})
	return d, cmp.Or(badSpec, badStatement, badTemplate, d.check(), d.Policy.Validate(), d.Reading.Validate())
}

func (d Definition) check() error {
	encoded, err := codec.Marshal(d)
	switch {
	case !slices.Contains([]Overlap{OverlapSkip, OverlapQueue, OverlapAllow, OverlapReplace}, d.Overlap):
		return fmt.Errorf("unknown overlap policy %.40q; use skip, queue, allow or replace", d.Overlap)
	case !slices.Contains([]CatchUp{CatchUpLatest, CatchUpAll, CatchUpNone}, d.Missed):
		return fmt.Errorf("unknown policy %.40q for missed ticks; use latest, all or none", d.Missed)
	case d.Window < 0 || (d.Window > 0 && d.Missed != CatchUpAll):
		return errors.New("--missed-window is a positive duration, and goes with --missed all")
	case d.Webhook != "" && d.WebhookHost() == "":
		return errors.New("the webhook must be a URL that begins with https:// or http://")
	case slices.Contains(d.Inputs, input.Stdin) || d.Output == input.Stdin:
		return errors.New("a schedule has no standard input or output; name a file, dataset:NAME or cache:NAME")
	case len(encoded) > maxDefinition:
		return fmt.Errorf("the schedule takes more than the limit of %d KiB; keep a large argument in a cache", maxDefinition>>10)
	}
	return err
}

// WebhookHost returns the part of the webhook's URL that may be shown.
func (d Definition) WebhookHost() string {
	u, err := url.Parse(d.Webhook)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") {
		return ""
	}
	return u.Host
}

// Equal reports whether two complete definitions say the same.
func (d Definition) Equal(other Definition) bool {
	a, badA := codec.Marshal(d)
	b, badB := codec.Marshal(other)
	return badA == nil && badB == nil && bytes.Equal(a, b)
}

// A Schedule is a complete definition that has been given to a cluster.
type Schedule struct {
	Definition
	ID     string    `json:"id"`     // tells it from an earlier one of its name
	Anchor time.Time `json:"anchor"` // when it got its spec
	Since  time.Time `json:"since"`  // when it got its spec or zone, or was paused or resumed; earlier ticks are not its own
}

// NewSchedule returns a schedule whose first tick is the next.
func NewSchedule(d Definition, id string, now time.Time) Schedule {
	return Schedule{Definition: d, ID: id, Anchor: now, Since: now}
}

// Redefine returns the schedule with another definition.
func (s Schedule) Redefine(d Definition, now time.Time) Schedule {
	if d.Spec != s.Spec {
		s.Anchor = now
	}
	if d.Spec != s.Spec || d.Zone != s.Zone || d.Paused != s.Paused {
		s.Since = now
	}
	s.Definition = d
	return s
}

// Ticks returns the schedule's spec, parsed.
func (s Schedule) Ticks() (Spec, error) { return ParseSpec(s.Spec, s.Zone, s.Anchor) }

// Package cron is what a schedule means: when its ticks are, what its templates stand for, and what
// becomes of each tick. It is pure: the caller brings the time, and stores and carries out the decisions.
//
// Every tick up to a [Progress]'s cursor is in exactly one entry of its history.
package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/zone"
)

// A Spec is an endless series of ticks, each on a whole second.
type Spec struct {
	Zone *time.Location

	series interface {
		// next returns the first tick after a time. Times are Unix seconds.
		next(after int64) int64
		// count returns how many ticks there are after one time, up to and including a later one.
		count(after, until int64) int64
	}
}

// ParseSpec reads a spec. The ticks of @every are counted from the anchor.
func ParseSpec(text, zoneName string, anchor time.Time) (s Spec, err error) {
	if s.Zone, err = zone.Load(zoneName); err != nil {
		return s, err
	}
	switch fields := strings.Fields(strings.ToLower(text)); {
	case len(fields) > 0 && strings.Contains(fields[0], "tz="):
		err = errors.New("a spec holds only times; give its zone with --tz")
	case len(fields) > 0 && fields[0] == "@every":
		s.series, err = parseInterval(strings.Join(fields[1:], ""), anchor)
	default:
		s.series, err = parseCalendar(fields, s.Zone)
	}
	if err != nil {
		return s, fmt.Errorf("spec %.80q: %w", text, err)
	}
	return s, nil
}

// Next returns the first tick after a time, in the spec's zone.
func (s Spec) Next(after time.Time) time.Time {
	return time.Unix(s.series.next(after.Unix()), 0).In(s.Zone)
}

// Upcoming returns the first n ticks after a time.
func (s Spec) Upcoming(after time.Time, n int) []time.Time {
	ticks := make([]time.Time, n)
	for i := range ticks {
		after = s.Next(after)
		ticks[i] = after
	}
	return ticks
}

// Count returns how many ticks there are after one time, up to and including another.
func (s Spec) Count(after, until time.Time) int64 {
	if !until.After(after) {
		return 0
	}
	return s.series.count(after.Unix(), until.Unix())
}

// Latest returns, in order, the last n of the ticks that Count counts. It looks back no further than it must.
func (s Spec) Latest(after, until time.Time, n int) (ticks []time.Time) {
	for back := int64(n); len(ticks) < n && until.After(after); back *= 2 {
		from := time.Unix(max(after.Unix(), until.Unix()-back), 0)
		ticks = slices.Concat(s.Upcoming(from, int(s.Count(from, until))), ticks)
		until = from
	}
	return ticks[max(0, len(ticks)-n):]
}

// An interval is the ticks of @every, which no change of the clocks moves.
type interval struct{ anchor, every int64 }

func parseInterval(text string, anchor time.Time) (interval, error) {
	every, err := time.ParseDuration(text)
	if err != nil || every < time.Second || every%time.Second != 0 {
		return interval{}, errors.New("@every takes a duration of whole seconds, at least 1s, such as 90s, 15m or 36h")
	}
	return interval{anchor.Unix(), int64(every / time.Second)}, nil
}

func (i interval) next(after int64) int64 { return after + i.every - mod(after-i.anchor, i.every) }

func (i interval) count(after, until int64) int64 { return (i.next(until) - i.next(after)) / i.every }

// mod is the remainder that is never negative.
func mod(a, b int64) int64 { return (a%b + b) % b }

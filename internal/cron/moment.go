package cron

import (
	"errors"
	"strings"
	"time"
)

// A Moment is a time as a user gives it. One without an offset is in a zone that may not be known
// yet, and a date stands for all of its day.
type Moment struct {
	t    time.Time
	wall bool // t is what the zone's clocks show
	date bool
}

// MomentOf returns the moment that is an exact time.
func MomentOf(t time.Time) Moment { return Moment{t: t} }

// Set reads RFC 3339, of which the offset, the seconds or the whole time of day may be left out.
func (m *Moment) Set(text string) error {
	for _, layout := range []string{
		time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04Z07:00",
		"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly,
	} {
		if t, err := time.Parse(layout, text); err == nil && t.Year() >= 1970 {
			*m = Moment{t, !strings.Contains(layout, "Z"), layout == time.DateOnly}
			return nil
		}
	}
	return errors.New("want a time from 1970 on, such as 2027-03-28, 2027-03-28T02:30 or 2027-03-28T02:30:00+01:00")
}

// IsZero reports whether no time was given.
func (m Moment) IsZero() bool { return m.t.IsZero() }

// Offset returns the offset that the moment was given with, or UTC.
func (m Moment) Offset() *time.Location { return time.FixedZone(m.t.Zone()) }

// Earliest returns the moment's first instant, in a zone. As for a tick, a time that the clocks skip
// is the end of the gap, and one that they repeat is the first.
func (m Moment) Earliest(zone *time.Location) time.Time {
	if !m.wall {
		return m.t.In(zone)
	}
	for e := eraAt(zone, m.t.Unix()-day); ; e = eraAt(zone, e.end) {
		if t := max(e.start, m.t.Unix()-e.offset); t < e.end {
			return time.Unix(t, 0).In(zone)
		}
	}
}

// Latest returns the moment's last instant.
func (m Moment) Latest(zone *time.Location) time.Time {
	if !m.date {
		return m.Earliest(zone)
	}
	m.t = m.t.AddDate(0, 0, 1)
	return m.Earliest(zone).Add(-time.Second)
}

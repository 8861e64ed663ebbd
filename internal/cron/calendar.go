package cron

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	gocron "github.com/netresearch/go-cron"
)

const day = 24 * 60 * 60

var (
	parser = gocron.MustNewParser(gocron.SecondOptional | gocron.Minute | gocron.Hour | gocron.Dom | gocron.Month | gocron.Dow |
		gocron.Descriptor | gocron.DowOrDom | gocron.StepWildcard | gocron.StrictDays)

	descriptors = []string{"@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"}
)

// A set is the values of a field, one a bit.
type set uint64

// star is the parser's mark on a field that begins with *.
const star set = 1 << 63

func (s set) has(n int) bool { return s&(1<<n) != 0 }
func (s set) size() int64    { return int64(bits.OnesCount64(uint64(s &^ star))) }

// A calendar is the ticks of crontab's fields. Its wall times are what the zone's clocks show,
// counted in seconds as if they were UTC's.
type calendar struct {
	seconds, minutes, hours, days, months, weekdays set

	zone *time.Location

	// fixed means that it names times of the day, each of which has one tick whatever the clocks do.
	// Otherwise it keeps its spacing. The distinction is Vixie cron's.
	fixed bool
}

func parseCalendar(fields []string, zone *time.Location) (*calendar, error) {
	switch described := len(fields) > 0 && fields[0][0] == '@'; {
	case described && (len(fields) > 1 || !slices.Contains(descriptors, fields[0])):
		return nil, fmt.Errorf("use one of %s, or @every DURATION", strings.Join(descriptors, ", "))
	case !described && len(fields) != 5 && len(fields) != 6:
		return nil, fmt.Errorf("want 5 fields (minute hour day month weekday), or 6 with seconds first, but it has %d", len(fields))
	}
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	p := parsed.(*gocron.SpecSchedule) // only other descriptors give anything else
	c := &calendar{set(p.Second), set(p.Minute), set(p.Hour), set(p.Dom), set(p.Month), set(p.Dow), zone, false}
	if slices.Contains([]set{c.seconds, c.minutes, c.hours, c.days, c.months, c.weekdays}, 0) {
		return nil, errors.New("a field has no value; write * for all")
	}
	n := len(fields)
	c.fixed = c.hours.size() < 24 && (n == 1 || (fields[n-5][0] != '*' && fields[n-4][0] != '*'))
	return c, nil
}

func (c *calendar) onDate(wall time.Time) bool {
	_, month, date := wall.Date()
	byDate, byWeekday := c.days.has(date), c.weekdays.has(int(wall.Weekday()))
	if (c.days|c.weekdays)&star != 0 {
		return c.months.has(int(month)) && byDate && byWeekday
	}
	return c.months.has(int(month)) && (byDate || byWeekday)
}

// match returns the first wall time, from the given one on, that the fields allow.
// The parser has refused dates that never come.
func (c *calendar) match(wall int64) int64 {
	for {
		var step int64
		switch t := time.Unix(wall, 0).UTC(); {
		case !c.onDate(t):
			step = day
		case !c.hours.has(t.Hour()):
			step = 3600
		case !c.minutes.has(t.Minute()):
			step = 60
		case !c.seconds.has(t.Second()):
			step = 1
		default:
			return wall
		}
		wall += step - mod(wall, step)
	}
}

func (c *calendar) next(after int64) int64 {
	for t := after + 1; ; {
		e := eraAt(c.zone, t)
		wall := t + e.offset
		if c.fixed && (t == e.start || wall < e.wallBefore) {
			// Go on from where the clocks were: past the times that they repeat, through those that they skip.
			wall = e.wallBefore
		}
		if tick := max(t, c.match(wall)-e.offset); tick < e.end {
			return tick
		}
		t = e.end
	}
}

// count takes a whole day at once where the clocks neither change nor have just done so.
func (c *calendar) count(after, until int64) (n int64) {
	for t := c.next(after); t <= until; t = c.next(t) {
		e := eraAt(c.zone, t)
		midnight := t - mod(t+e.offset, day)
		if midnight > max(after, e.start+day) && midnight+day <= min(until, e.end) {
			n, t = n+c.hours.size()*c.minutes.size()*c.seconds.size(), midnight+day-1
		} else {
			n++
		}
	}
	return n
}

// An era is a time in which a zone's clocks do not change.
type era struct {
	start, end int64
	offset     int64
	wallBefore int64 // what the clocks would have shown at its start
}

func eraAt(zone *time.Location, unix int64) era {
	t := time.Unix(unix, 0).In(zone)
	start, end := t.ZoneBounds()
	_, offset := t.Zone()
	_, before := start.Add(-time.Second).Zone()
	e := era{start.Unix(), end.Unix(), int64(offset), start.Unix() + int64(before)}
	if end.IsZero() {
		e.end = math.MaxInt64
	} else if e.end <= unix { // package time ends a leap year's last era a day early
		e.end += day
	}
	return e
}

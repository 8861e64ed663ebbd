package cron

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func must[T any](v T, err error) func(fataler) T {
	return func(t fataler) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func at(t fataler, text string) time.Time { return must(time.Parse(time.RFC3339, text))(t) }

func TestNext(t *testing.T) {
	const layout = "2006-01-02T15:04:05Z07"
	for _, c := range []struct{ spec, zone, from, want string }{
		{"0 12 * JAN-feb Sun", "", "2027-02-20T00:00:00Z", "2027-02-21T12:00:00Z 2027-02-28T12:00:00Z 2028-01-02T12:00:00Z"},
		{"0 0 * * 7", "", "2027-01-04T00:00:00Z", "2027-01-10T00:00:00Z"},
		{"0 0 * * 5-7", "", "2027-01-09T00:00:00Z", "2027-01-10T00:00:00Z 2027-01-15T00:00:00Z"},
		{"0 0 13 * fri", "", "2027-01-04T00:00:00Z", "2027-01-08T00:00:00Z 2027-01-13T00:00:00Z 2027-01-15T00:00:00Z"},
		{"0 0 */2 * fri", "", "2027-01-04T00:00:00Z", "2027-01-15T00:00:00Z 2027-01-29T00:00:00Z"}, // a star means both, as in crontab
		{"*/20 * * * * *", "", "2027-01-04T00:00:30.5Z", "2027-01-04T00:00:40Z 2027-01-04T00:01:00Z"},
		{"0 0 29 2 *", "", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{" @Weekly\t", "Asia/Tokyo", "2027-01-04T00:00:00Z", "2027-01-10T00:00:00+09"},
		{"@every 90s", "", "2027-01-04T00:00:10Z", "2027-01-04T00:01:40Z 2027-01-04T00:03:10Z"},
		{"@daily", "Europe/Berlin", "2040-12-30T00:00:00Z", "2040-12-31T00:00:00+01 2041-01-01T00:00:00+01"},

		{"30 2 * * *", "America/New_York", "2027-03-13T00:00:00Z", "2027-03-13T02:30:00-05 2027-03-14T03:00:00-04 2027-03-15T02:30:00-04"},
		{"30 1 * * *", "America/New_York", "2027-03-14T00:00:00Z", "2027-03-14T01:30:00-05 2027-03-15T01:30:00-04"},
		{"30 2 * * *", "America/New_York", "2027-11-07T00:00:00Z", "2027-11-07T02:30:00-05 2027-11-08T02:30:00-05"},
		{"30 1 * * *", "America/New_York", "2027-11-07T00:00:00Z", "2027-11-07T01:30:00-04 2027-11-08T01:30:00-05"},
		{"30 1 * * *", "America/New_York", "2027-11-07T01:10:00-05:00", "2027-11-08T01:30:00-05"},
		{"0,30 2,3 * * *", "Europe/Berlin", "2027-03-28T00:00:00Z", "2027-03-28T03:00:00+02 2027-03-28T03:30:00+02"},
		{"*/15 * * * *", "Europe/Berlin", "2027-03-28T00:40:00Z", "2027-03-28T01:45:00+01 2027-03-28T03:00:00+02"},
		{"*/15 * * * *", "Europe/Berlin", "2027-10-31T00:40:00Z", "2027-10-31T02:45:00+02 2027-10-31T02:00:00+01"},
		{"@hourly", "Europe/Berlin", "2027-10-30T23:30:00Z", "2027-10-31T02:00:00+02 2027-10-31T02:00:00+01"},
		{"@daily", "America/Santiago", "2026-09-05T12:00:00Z", "2026-09-06T01:00:00-03 2026-09-07T00:00:00-03"},
	} {
		from := at(t, c.from)
		var got []string
		for _, tick := range must(ParseSpec(c.spec, c.zone, from))(t).Upcoming(from, len(strings.Fields(c.want))) {
			got = append(got, tick.Format(layout))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q in %q after %s:\n got %v\nwant [%s]", c.spec, c.zone, c.from, got, c.want)
		}
	}
}

var badSpecs = map[string]string{
	"*/0 * * * *":              "step",
	"TZ=UTC":                   "--tz",
	"CRON_TZ=UTC 0 0 * * *":    "--tz",
	"0 0 31 2 *":               "never occurs",
	"0 0 31 apr,jun *":         "never occurs",
	"":                         "5 fields",
	"* * * *":                  "5 fields",
	"0 0 * * * /bin/run --all": "5 fields",
	"60 * * * *":               "above maximum",
	", * * * *":                "no value",
	"@reboot":                  "@daily",
	"@triggered":               "@daily",
	"@daily now":               "@daily",
	"@every":                   "whole seconds",
	"@every 0s":                "whole seconds",
	"@every 1500ms":            "whole seconds",
	"@every 1d":                "36h",
}

func TestBadSpecs(t *testing.T) {
	for spec, cause := range badSpecs {
		if _, err := ParseSpec(spec, "", time.Time{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", spec, err, cause)
		}
	}
	for _, zone := range []string{"Local", "Mars/Olympus", "../UTC", "+02:00"} {
		if _, err := ParseSpec("@daily", zone, time.Time{}); err == nil {
			t.Errorf("zone %q was accepted", zone)
		}
	}
}

var zones = []string{"UTC", "Europe/Berlin", "America/Santiago", "America/Havana", "America/Nuuk", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Casablanca"}

// drawChange returns a time shortly before the zone's clocks change, if they do.
func drawChange(t *rapid.T, zone *time.Location) time.Time {
	from := time.Date(rapid.IntRange(2010, 2045).Draw(t, "year"), time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, zone)
	if _, end := from.ZoneBounds(); !end.IsZero() {
		from = end.Truncate(time.Minute)
	}
	return from.Add(-time.Duration(rapid.IntRange(-90, 3*24*60).Draw(t, "minutes")) * time.Minute)
}

// watchClock finds ticks as a person would who looked at the clock once a minute.
func watchClock(c *calendar, after, until time.Time) (ticks []time.Time) {
	var furthest int64
	for t := after.Add(-48 * time.Hour); !t.After(until); t = t.Add(time.Minute) {
		_, offset := t.In(c.zone).Zone()
		wall, due := t.Unix()+int64(offset), false
		first := wall
		if c.fixed && furthest != 0 {
			first = furthest + 60
		}
		for w := first; w <= wall; w += 60 {
			clock := time.Unix(w, 0).UTC()
			due = due || (c.onDate(clock) && c.hours.has(clock.Hour()) && c.minutes.has(clock.Minute()))
		}
		if furthest = max(furthest, wall); due && t.After(after) {
			ticks = append(ticks, t)
		}
	}
	return ticks
}

func TestTicksAreThoseOfAWatchedClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		field := func(name string, values ...string) string { return rapid.SampledFrom(values).Draw(t, name) + " " }
		text := field("minute", "0", "30", "*/15", "10,45") + field("hour", "0", "1", "2", "23", "0-3", "*", "*/2") +
			field("day", "*", "*", "1-15", "30") + "* " + field("weekday", "*", "*", "0", "6")
		spec := must(ParseSpec(text, rapid.SampledFrom(zones).Draw(t, "zone"), time.Time{}))(t)
		after := drawChange(t, spec.Zone)
		until := after.Add(time.Duration(rapid.IntRange(0, 8*24*60).Draw(t, "length")) * time.Minute)
		want, n := watchClock(spec.series.(*calendar), after, until), rapid.IntRange(1, 200).Draw(t, "n")

		if got := spec.Upcoming(after, len(want)); !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
		if got := spec.Count(after, until); got != int64(len(want)) {
			t.Fatalf("counted %d, want %d", got, len(want))
		}
		if got := spec.Latest(after, until, n); !slices.EqualFunc(got, want[max(0, len(want)-n):], time.Time.Equal) {
			t.Fatalf("the latest %d are %v of %v", n, got, want)
		}
	})
}

func TestYearsOfSecondsAreCounted(t *testing.T) {
	from, to := at(t, "2020-01-01T00:00:07Z"), at(t, "2027-06-01T12:00:00Z")
	for _, text := range []string{"* * * * * *", "@every 1s"} {
		if got := must(ParseSpec(text, "Europe/Berlin", to))(t).Count(from, to); got != to.Unix()-from.Unix() {
			t.Errorf("%s: counted %d, want %d", text, got, to.Unix()-from.Unix())
		}
	}
}

func FuzzSpec(f *testing.F) {
	for spec := range badSpecs {
		f.Add(spec, uint32(0), uint8(0))
	}
	for i, spec := range []string{"30 2 * * *", "1-59/7 22-2 ? nov-feb fri-mon", "@every 1h30m", "0 0 0 29 2 */7", "0 0 */31 2 1"} {
		f.Add(spec, uint32(1_800_000_000), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, unix uint32, zone uint8) {
		after := time.Unix(int64(unix), 0)
		spec, err := ParseSpec(text, zones[int(zone)%len(zones)], time.Unix(1e9, 0))
		if err != nil {
			return
		}
		ticks := spec.Upcoming(after, 2)
		if !ticks[0].After(after) || !ticks[1].After(ticks[0]) || spec.Count(after, ticks[1]) != 2 {
			t.Errorf("after %v come %v, and %d are counted", after, ticks, spec.Count(after, ticks[1]))
		}
	})
}

package cron

import (
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/zone"
)

func TestExpand(t *testing.T) {
	for _, c := range []struct{ text, zone, at, want string }{
		{"logs/{{date-1d}}/*.{gz,zst}", "Asia/Tokyo", "2027-01-04T16:00:00Z", "logs/2027-01-04/*.{gz,zst}"},
		{`{"a":{"at":"{{ time }}"}}`, "Europe/Berlin", "2027-01-04T16:00:00Z", `{"a":{"at":"2027-01-04T17:00:00+01:00"}}`},
		{"{{date - 1d}} {{date-24h}}", "Europe/Berlin", "2027-03-29T00:30:00+02:00", "2027-03-28 2027-03-27"},
		{"{{date-1d}} {{date-24h}}", "Europe/Berlin", "2027-10-31T23:30:00+01:00", "2027-10-30 2027-10-31"},
		{"{{date-1d}}", "America/Santiago", "2026-09-07T00:00:00-03:00", "2026-09-06"}, // which had no midnight
		{"{{date-1d}}", "America/Nuuk", "2027-03-28T23:30:00-01:00", "2027-03-27"},
		{"{{date-1mo}} {{date-1mo+1y}} {{date+2w}}", "UTC", "2027-03-31T00:00:00Z", "2027-02-28 2028-02-28 2027-04-14"},
		{"{{time-90m+5s:%Y/%m/%d %H:%M:%S %%1}}", "UTC", "2027-01-01T01:00:00Z", "2026/12/31 23:30:05 %1"},
		{"{{date:%G-W%V %j %a %b %y %s %z}}", "UTC", "2027-01-01T00:00:00Z", "2026-W53 001 Fri Jan 27 1798761600 +0000"},
		{"100% {{a,b},c} {{{{date}} ${date}", "UTC", "2027-01-01T00:00:00Z", "100% {{a,b},c} {{date}} ${date}"},
	} {
		if got, err := Expand(c.text, at(t, c.at).In(must(zone.Load(c.zone))(t))); got != c.want || err != nil {
			t.Errorf("%s at %s: got %s, %v; want %s", c.text, c.at, got, err, c.want)
		}
	}
}

var badTemplates = []string{"{{yesterday}}", "{{.Date}}", "{{date-1}}", "{{date-1x}}", "{{date", "{{date}", "{{date:%Q}}", "{{date:%}}", "{{date:}}", "{{date+99999999d}}"}

func TestBadTemplates(t *testing.T) {
	for _, text := range badTemplates {
		if got, err := Expand(text, time.Unix(0, 0)); err == nil {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, text := range append(badTemplates, "a{{{{b/{{date-1d:%Y}}/c", "{{{date}}}", "{{{{{") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Expand(Quote(text), time.Unix(0, 0)); got != text || err != nil {
			t.Errorf("quoted, it gave %q, %v", got, err)
		}
		start, whole := Constant(text)
		if got, err := Expand(text, time.Unix(0, 0)); err == nil && (!strings.HasPrefix(got, start) || (whole && got != start)) {
			t.Errorf("it gave %q, but is said to start with %q (whole: %v)", got, start, whole)
		}
	})
}

func TestMoment(t *testing.T) {
	berlin := must(zone.Load("Europe/Berlin"))(t)
	for text, want := range map[string]string{
		"2027-03-28":           "2027-03-28T00:00:00+01:00 2027-03-28T23:59:59+02:00",
		"2027-03-28T02:30":     "2027-03-28T03:00:00+02:00 2027-03-28T03:00:00+02:00",
		"2027-10-31 02:30:00":  "2027-10-31T02:30:00+02:00 2027-10-31T02:30:00+02:00",
		"2027-10-31T01:30:00Z": "2027-10-31T02:30:00+01:00 2027-10-31T02:30:00+01:00",
	} {
		var m Moment
		err := m.Set(text)
		if got := m.Earliest(berlin).Format(time.RFC3339) + " " + m.Latest(berlin).Format(time.RFC3339); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

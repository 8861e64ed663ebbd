package cron

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	opening = "{{"
	literal = opening + opening
)

var (
	// template matches what must be one: braces in JSON and in globs never look like it.
	template = regexp.MustCompile(`\{\{\{\{|\{\{\s*\.?[A-Za-z][^{}]*\}\}|\{\{\s*(?:date|time)\b`)

	wellFormed = regexp.MustCompile(`^\{\{\s*(date|time)((?:\s*[+-]\s*\d{1,6}(?:mo|[smhdwy]))*)\s*(?::([^{}]+?)\s*)?\}\}$`)
	offset     = regexp.MustCompile(`([+-])\s*(\d+)([a-z]+)`)
	verb       = regexp.MustCompile(`(?s)%.?`)

	defaultLayouts = map[string]string{"date": time.DateOnly, "time": time.RFC3339}

	// layouts has strftime's verbs as package time spells them.
	layouts = map[string]string{
		"%Y": "2006", "%y": "06", "%m": "01", "%d": "02", "%j": "002", "%H": "15", "%M": "04", "%S": "05",
		"%F": time.DateOnly, "%T": time.TimeOnly, "%z": "-0700", "%a": "Mon", "%b": "Jan", "%%": "%",
	}
)

// Expand replaces templates such as {{date-1d}} and {{time:%H}} by the time, as its own zone shows it.
func Expand(text string, at time.Time) (string, error) {
	return replaceAll(template, text, func(found string) (string, error) {
		if found == literal {
			return opening, nil
		}
		parts := wellFormed.FindStringSubmatch(found)
		if parts == nil {
			return "", fmt.Errorf("%.60q is not a template such as {{date}}, {{date-1d:%%Y/%%m/%%d}} or {{time-1h}}; write %s for a plain %s", found, literal, opening)
		}
		t := at
		for _, o := range offset.FindAllStringSubmatch(parts[2], -1) {
			n, _ := strconv.Atoi(o[1] + o[2]) // at most six digits
			t = shift(t, n, o[3])
		}
		if parts[3] == "" {
			return t.Format(defaultLayouts[parts[1]]), nil
		}
		return replaceAll(verb, parts[3], func(verb string) (string, error) { return format(t, verb) })
	})
}

// Quote returns the text that Expand turns into the given one.
func Quote(text string) string { return strings.ReplaceAll(text, opening, literal) }

// Constant returns the start of a text that is the same at all times, and whether that is all of it.
func Constant(text string) (start string, whole bool) {
	for _, span := range template.FindAllStringIndex(text, -1) {
		if text[span[0]:span[1]] != literal {
			return strings.ReplaceAll(text[:span[0]], literal, opening), false
		}
	}
	return strings.ReplaceAll(text, literal, opening), true
}

func replaceAll(pattern *regexp.Regexp, text string, replace func(string) (string, error)) (_ string, err error) {
	text = pattern.ReplaceAllStringFunc(text, func(found string) string {
		replacement, failure := replace(found)
		err = cmp.Or(err, failure)
		return replacement
	})
	return text, err
}

// shift moves by elapsed time up to hours, and by the calendar from days on.
func shift(t time.Time, n int, unit string) time.Time {
	switch unit {
	case "s":
		return t.Add(time.Duration(n) * time.Second)
	case "m":
		return t.Add(time.Duration(n) * time.Minute)
	case "h":
		return t.Add(time.Duration(n) * time.Hour)
	case "d":
		return shiftDate(t, 0, n)
	case "w":
		return shiftDate(t, 0, 7*n)
	case "mo":
		return shiftDate(t, n, 0)
	}
	return shiftDate(t, 12*n, 0)
}

// shiftDate keeps the time of day even where the clocks skip it, which could otherwise change the
// date. A month before 31 March is February's last day.
func shiftDate(t time.Time, months, days int) time.Time {
	year, month, date := t.Date()
	month += time.Month(months)
	date = min(date, time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()) + days
	in := func(zone *time.Location) time.Time {
		return time.Date(year, month, date, t.Hour(), t.Minute(), t.Second(), 0, zone)
	}
	shifted := in(t.Location())
	if shifted.Format(time.DateTime) != in(time.UTC).Format(time.DateTime) {
		return in(time.FixedZone(shifted.Zone()))
	}
	return shifted
}

func format(t time.Time, verb string) (string, error) {
	if layout, ok := layouts[verb]; ok {
		return t.Format(layout), nil
	}
	switch year, week := t.ISOWeek(); verb {
	case "%G":
		return strconv.Itoa(year), nil
	case "%V":
		return fmt.Sprintf("%02d", week), nil
	case "%s":
		return strconv.FormatInt(t.Unix(), 10), nil
	}
	return "", fmt.Errorf("a template cannot hold %q; use %% with one of Y y m d j H M S F T z a b G V s %%", verb)
}

package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/grid/grid/internal/block"
)

var (
	errNotDate     = errors.New("is not a date; write it like 2024-01-31 or 2024-01-31T15:04:05Z")
	errSerial      = errors.New("is a number, such as a spreadsheet's count of days; save the column as dates, or use a number field")
	errNotClock    = errors.New("has no readable time of day; write it like 15:04:05, 3:04 PM or 15:04:05+01:00")
	errShortYear   = errors.New("has a two-digit year; write four digits, or pass --date-order dmy or --date-order mdy")
	errNotDuration = errors.New("is not a duration; write it with units, like 1h30m or 90s, or as 1:30:00")
)

// clocks are the layouts of a time of day, once its spaces are removed.
var clocks = []string{
	"15:04:05", "15:04:05Z07:00", "15:04", "15:04:05Z0700", "15:04:05Z07", "15:04Z07:00", "3:04:05PM", "3:04PM",
}

// Time reads a cell as a date with an optional time of day. Without an offset it is in UTC,
// so that the result does not depend on the node.
func Time(cell string, order block.DateOrder) (time.Time, error) {
	if len(cell) >= 5 && isPlain(cell, true) && !strings.Contains(cell[:5], ".") {
		return time.Time{}, errSerial
	}
	parts, clock := cutDate(cell)
	day, err := parts.date(order)
	if err != nil || clock == "" {
		return day, err
	}
	clock = strings.ReplaceAll(strings.ToUpper(strings.TrimLeft(clock, "Tt, ")), " ", "")
	clock = strings.TrimSuffix(strings.TrimSuffix(clock, "UTC"), "GMT")
	for _, layout := range clocks {
		if t, err := time.ParseInLocation(layout, clock, time.UTC); err == nil && hasRealOffset(t) {
			return time.Date(day.Year(), day.Month(), day.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location()), nil
		}
	}
	return time.Time{}, errNotClock
}

// hasRealOffset is false for +24:00, which package time reads but cannot write.
func hasRealOffset(t time.Time) bool {
	_, seconds := t.Zone()
	return max(seconds, -seconds) < 24*60*60
}

// YearFirstTime is Time for text that has no column to settle the order of day and month.
func YearFirstTime(s string) (time.Time, error) {
	if year, _ := cutDigits(s); len(year) != 4 {
		return time.Time{}, errNotDate
	}
	return Time(s, "")
}

// dateParts are a day, a month and a year as written, in any order.
type dateParts [3]string

func cutDate(s string) (parts dateParts, rest string) {
	for i := range parts {
		if i > 0 {
			s = strings.TrimLeft(s, "-/., ")
		}
		if parts[i], s = cutDigits(s); parts[i] == "" {
			rest := strings.TrimLeftFunc(s, unicode.IsLetter)
			parts[i], s = s[:len(s)-len(rest)], rest
		}
		if parts[i] == "" {
			break
		}
	}
	return parts, s
}

func (p dateParts) date(order block.DateOrder) (time.Time, error) {
	if len(p[0]) == 4 && isDigit(p[0][0]) {
		return calendarDate(p[0], p[1], p[2])
	}
	dmy, notDMY := calendarDate(p[2], p[1], p[0])
	mdy, notMDY := calendarDate(p[2], p[0], p[1])
	switch {
	case notDMY != nil && notMDY != nil:
		return time.Time{}, errNotDate
	case len(p[2]) == 2 && order == "": // the year might as well be first
		return time.Time{}, errShortYear
	case notDMY == nil && (order == block.DayFirst || dmy.Equal(mdy) || notMDY != nil && (order == "" || p.namesMonth())):
		return dmy, nil
	case notMDY == nil && (order == block.MonthFirst || notDMY != nil && (order == "" || p.namesMonth())):
		return mdy, nil
	case order != "":
		return time.Time{}, fmt.Errorf("is not a date in the order %s, in which its column is read; correct it, or change --date-order", order)
	}
	return time.Time{}, fmt.Errorf("may be %s or %s; choose with --date-order dmy or --date-order mdy", dmy.Format("2 January"), mdy.Format("2 January"))
}

func (p dateParts) namesMonth() bool { return !isDigit(p[0][0]) || !isDigit(p[1][0]) }

// DateOrderOf returns the only order in which the cell is a date in digits, if there is just one.
func DateOrderOf(cell string) block.DateOrder {
	if cell == "" || !isDigit(cell[0]) {
		return ""
	}
	p, _ := cutDate(cell)
	if len(p[2]) != 4 || p.namesMonth() {
		return ""
	}
	_, notDMY := calendarDate(p[2], p[1], p[0])
	_, notMDY := calendarDate(p[2], p[0], p[1])
	switch {
	case notDMY == nil && notMDY != nil:
		return block.DayFirst
	case notDMY != nil && notMDY == nil:
		return block.MonthFirst
	}
	return ""
}

func calendarDate(year, month, day string) (time.Time, error) {
	if len(year) != 4 && len(year) != 2 || len(day) > 2 || !isDigit(year[0]) {
		return time.Time{}, errNotDate
	}
	y, _ := strconv.Atoi(year)
	d, _ := strconv.Atoi(day) // a word gives 0, which is refused below
	if len(year) == 2 {
		y = 1969 + (y+31)%100 // 1969 to 2068, as in POSIX
	}
	m := monthOf(month)
	t := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	if _, gotMonth, gotDay := t.Date(); gotMonth != m || gotDay != d {
		return time.Time{}, errNotDate
	}
	return t, nil
}

// monthOf reads a month's number or the start of its English name. It returns 0 for anything else.
func monthOf(s string) time.Month {
	if len(s) <= 2 {
		n, _ := strconv.Atoi(s)
		return time.Month(n)
	}
	for m := time.January; m <= time.December; m++ {
		if name := m.String(); len(s) <= len(name) && strings.EqualFold(s, name[:len(s)]) {
			return m
		}
	}
	return 0
}

var stopwatch = regexp.MustCompile(`^[-+]?\d+:\d+:\d+(\.\d*)?$`)

// Duration reads a cell such as 1h30m or 1:30:00. It refuses 90 and 1:30, whose units are unknown.
func Duration(cell string) (time.Duration, error) {
	if strings.Contains(cell, ":") && stopwatch.MatchString(cell) {
		cell = strings.Replace(strings.Replace(cell, ":", "h", 1), ":", "m", 1) + "s"
	}
	d, err := time.ParseDuration(cell)
	if err != nil {
		return 0, errNotDuration
	}
	return d, nil
}

package sheet

import (
	"testing"
	"time"

	"github.com/grid/grid/internal/block"
)

func TestTime(t *testing.T) {
	const dmy, mdy = block.DayFirst, block.MonthFirst
	for _, c := range []struct {
		cell  string
		order block.DateOrder
		want  string
	}{
		{"2024-02-01", dmy, "2024-02-01T00:00:00Z"},
		{"2024/2/1 7:05", "", "2024-02-01T07:05:00Z"},
		{"2024-02-01T15:04:05.25+05:30", "", "2024-02-01T15:04:05.25+05:30"},
		{"2024-02-01 15:04:05 -0100", "", "2024-02-01T15:04:05-01:00"},
		{"2024-02-01 15:04:05 UTC", "", "2024-02-01T15:04:05Z"},
		{"1 Feb 2024", mdy, "2024-02-01T00:00:00Z"},
		{"February 1, 2024, 3:04 pm", dmy, "2024-02-01T15:04:00Z"},
		{"31.01.2024", "", "2024-01-31T00:00:00Z"},
		{"1/31/2024", "", "2024-01-31T00:00:00Z"},
		{"02/02/2024", "", "2024-02-02T00:00:00Z"},
		{"01/02/2024", dmy, "2024-02-01T00:00:00Z"},
		{"01/02/69", mdy, "1969-01-02T00:00:00Z"},
		{"01-Feb-68", dmy, "2068-02-01T00:00:00Z"},
		{"01/02/2024", "", "may be 1 February or 2 January"},
		{"31/01/2024", mdy, "not a date in the order mdy"},
		{"31/01/24", "", "two-digit year"},
		{"2023-02-29", "", "not a date"},
		{"45322.5", "", "count of days"},
		{"2024", "", "not a date"},
		{"", "", "not a date"},
		{"2024-02-01 15:04 EST", "", "time of day"},
	} {
		if got, err := Time(c.cell, c.order); !is(got.Format(time.RFC3339Nano), err, c.want) {
			t.Errorf("Time(%q, %q) = %v, %v; want %s", c.cell, c.order, got, err, c.want)
		}
	}
}

func TestDuration(t *testing.T) {
	for cell, want := range map[string]string{"90s": "1m30s", "-26:03:04.5": "-26h3m4.5s", "1:30": "with units", "90": "with units"} {
		if got, err := Duration(cell); !is(got, err, want) {
			t.Errorf("Duration(%q) = %v, %v; want %s", cell, got, err, want)
		}
	}
}

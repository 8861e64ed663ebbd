package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/grid/grid/task/tasktest"
)

func TestWeather(t *testing.T) {
	// Both means lie exactly between two tenths.
	rows, err := tasktest.Rows(t, Weather, tasktest.Text("Oslo;-0.1\nCairo;30.1\nOslo;-0.2\n\nCairo;30.2\n"))
	if got, want := fmt.Sprint(rows), "[{Cairo {30.1 30.2 30.2}} {Oslo {-0.2 -0.1 -0.1}}]"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestMalformedLine(t *testing.T) {
	for _, line := range []string{"Oslo", "Oslo;warm", "Oslo;NaN", "Oslo;1;2"} {
		_, err := tasktest.Rows(t, Weather, tasktest.Text("Cairo;30\n"+line))
		if err == nil || !strings.HasPrefix(err.Error(), "stdin:2: want STATION;TEMPERATURE") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

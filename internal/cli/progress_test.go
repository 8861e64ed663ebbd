package cli

import (
	"testing"
	"time"

	"github.com/dustin/go-humanize"
)

func TestProgressFitsTheWindow(t *testing.T) {
	m := meter{"mappers", 600, 1200, humanize.Comma, 61500 * time.Millisecond}
	for window, want := range map[int]string{
		0:  "mappers [===============               ] 600/1,200 1m1s",
		40: "mappers [=======       ] 600/1,200 1m1s",
		30: "mappers 600/1,200 1m1s",
		20: "mappers 600/1,200",
		10: "600/1,200",
		9:  "",
	} {
		if got := m.line(window); got != want {
			t.Errorf("in %d columns: got %q, want %q", window, got, want)
		}
	}
}

package sqlclient

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
)

func TestSplit(t *testing.T) {
	got := slices.Collect(Split(";-- a;\nSELECT ';' /* ; */ ;;\r\n\nSELECT $$;\n$$; SELECT 'open;"))
	want := []Statement{{"SELECT ';'", 2, true}, {"SELECT $$;\n$$", 4, true}, {"SELECT 'open;", 5, false}}
	if !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestNamesAreDistinct(t *testing.T) {
	got := Names([]column.Column{{Name: "a"}, {Name: "a"}, {Name: "a_1"}, {Name: "a"}})
	if !slices.Equal(got, []string{"a", "a_2", "a_1", "a_3"}) {
		t.Errorf("got %q", got)
	}
}

type backend func(*cacheop.Query) error

func (b backend) Call(_ context.Context, call *cacheop.Call) (cacheop.Reply, error) {
	return cacheop.Reply{}, b(call.Query)
}

func TestAWriteThatIsCutOffMayHaveHappened(t *testing.T) {
	for text, want := range map[string]bool{"DELETE FROM t": true, "SELECT 1": false} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Exec(ctx, backend(func(*cacheop.Query) error { cancel(); return ctx.Err() }), cacheop.Query{Text: text})
		if cacheop.Has(err, cacheop.Unknown) != want || !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestTheEarlierOfDeadlineAndTimeoutHolds(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Hour)
	defer cancel()
	for given, want := range map[time.Duration]time.Duration{0: 10 * time.Hour, time.Hour: time.Hour, 20 * time.Hour: 10 * time.Hour} {
		if got := within(ctx, cacheop.Query{Timeout: given}).Timeout; got.Round(time.Hour) != want {
			t.Errorf("a timeout of %v became %v", given, got)
		}
	}
}

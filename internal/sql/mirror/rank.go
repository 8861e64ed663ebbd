package mirror

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/plan"
)

// A Rank orders the values of a column as SQL does, except that close ones may share a rank.
// So a range of ranks finds every record that it should, and perhaps a few more.
type Rank struct {
	number float64
	text   string
}

func (r Rank) compare(other Rank) int {
	return cmp.Or(cmp.Compare(r.number, other.number), strings.Compare(r.text, other.text))
}

// A Range includes its ends.
type Range struct{ From, To Rank }

// Indexable reports whether values of a kind have ranks.
func Indexable(kind column.Kind) bool {
	others := []column.Kind{column.Varchar, column.UUID, column.Boolean, column.Date, column.Timestamp, column.TimestampNS, column.TimestampTZ}
	return (kind.Numeric() && kind != column.Float) || slices.Contains(others, kind)
}

// rankOf returns the rank of a cell, or of a value that SQL would compare with one, if it is sure of it.
func rankOf(kind column.Kind, value []byte) (Rank, bool) {
	var t codec.Token
	if _, err := t.Read(value); err != nil {
		return Rank{}, false
	}
	switch {
	case kind == column.Varchar:
		return Rank{text: string(t.Data)}, t.Kind == codec.String
	case kind == column.UUID:
		id, err := uuid.ParseBytes(t.Data)
		return Rank{text: string(id[:])}, err == nil && t.Kind == codec.String
	case kind == column.Boolean:
		return Rank{number: float64(t.Uint())}, t.Kind == codec.Bool
	case kind.Numeric():
		return Rank{number: t.Float()}, t.Kind.Numeric() && t.Kind != codec.Float32 && !math.IsNaN(t.Float())
	}
	when, ok := t.Instant()
	if t.Kind == codec.String { // SQL drops a string's time for a DATE, and may drop its offset
		var err error
		when, err = time.Parse(time.DateOnly, string(t.Data))
		ok = err == nil
	}
	return Rank{number: float64(when.Unix())}, ok
}

func isNull(cell []byte) bool { return msgp.IsNil(cell) }

// Ranges returns where a column's value must be to meet the conditions, if they narrow that down.
func Ranges(kind column.Kind, col int, conditions []plan.Condition, args map[string]codec.Raw) ([]Range, bool) {
	within, narrowed := Range{Rank{number: math.Inf(-1)}, Rank{number: math.Inf(1)}}, false
	for _, c := range conditions {
		ranks, ok := ranksOf(kind, c.Values, args)
		switch {
		case c.Column != col || !ok:
			continue
		case c.Op == plan.OneOf:
			return points(kind, ranks), true
		case c.Op == plan.AtLeast:
			within.From = slices.MaxFunc([]Rank{within.From, around(kind, ranks[0]).From}, Rank.compare)
		default:
			within.To = slices.MinFunc([]Rank{within.To, around(kind, ranks[0]).To}, Rank.compare)
		}
		narrowed = true
	}
	return []Range{within}, narrowed
}

func ranksOf(kind column.Kind, values []plan.Value, args map[string]codec.Raw) (ranks []Rank, ok bool) {
	ranks = make([]Rank, len(values))
	for i, value := range values {
		if ranks[i], ok = rankOf(kind, value.Of(args)); !ok {
			return nil, false
		}
	}
	return ranks, true
}

// points returns a range for each rank, in order, and joins those that overlap.
func points(kind column.Kind, ranks []Rank) (ranges []Range) {
	slices.SortFunc(ranks, Rank.compare)
	for _, r := range ranks {
		if next, last := around(kind, r), len(ranges)-1; last >= 0 && next.From.compare(ranges[last].To) <= 0 {
			ranges[last].To = next.To
		} else {
			ranges = append(ranges, next)
		}
	}
	return ranges
}

// around allows for DuckDB, whose conversion of a wide number to a float may be off in the last places.
func around(kind column.Kind, r Rank) Range {
	if !kind.Numeric() || math.IsInf(r.number, 0) {
		return Range{r, r}
	}
	slack := math.Abs(r.number) * 1e-15
	return Range{Rank{number: r.number - slack}, Rank{number: r.number + slack}}
}

package postgres

import (
	"bytes"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/sql/table"
)

// A comparison is a way for the server to compare a column with values as DuckDB does.
type comparison struct {
	cast      string // wide enough for any value, so that none is out of range
	collation string

	// spell returns a value for the server, unless DuckDB might take it to mean something else.
	spell func(t *column.Type, v *codec.Token, raw codec.Raw) (text string, ok bool)
}

// comparisonOf returns the comparison for a column, if there is one that is sure. There is none for
// float4, whose values change when they are widened, or for types that are read as their text.
func comparisonOf(b binding, op plan.Op, unicode bool) (_ comparison, ok bool) {
	local, remote := b.Type.Kind, scalars[b.remote.oid].local
	switch {
	case b.remote.array:
	case local == column.Boolean && remote == local:
		return comparison{cast: "bool", spell: spellBool}, true
	case local.Whole() && remote.Whole() && b.remote.oid != pgtype.OIDOID:
		return comparison{cast: "int8", spell: spellInt}, true
	case (local.Whole() || local == column.Decimal) && remote == column.Decimal:
		return comparison{cast: "numeric", spell: spellDecimal}, true
	case local == column.Double && remote == local: // both put NaN last, and hold it equal to itself
		return comparison{cast: "float8", spell: spellDouble}, true
	case local == column.Varchar && remote == local && unicode:
		return textComparison(b.remote.oid, op)
	case local == column.UUID && remote == local:
		return comparison{cast: "uuid", spell: spellUUID}, op == plan.OneOf
	case local == column.Date && remote == local:
		return comparison{cast: "date", spell: spellDate}, true
	case isTimestamp(local) && isTimestamp(remote): // both sessions are in UTC
		return comparison{cast: strings.ToLower(string(remote)), spell: spellTimestamp}, true
	}
	return comparison{}, false
}

func isTimestamp(k column.Kind) bool { return k == column.Timestamp || k == column.TimestampTZ }

// textComparison orders by bytes, as DuckDB does. Equal bytes are equal in any collation, so
// equality keeps the column's own, and with it the use of its indexes.
func textComparison(oid uint32, op plan.Op) (_ comparison, ok bool) {
	switch {
	case oid == pgtype.BPCharOID: // the server ignores spaces at the end of a bound too
		return comparison{cast: "bpchar", spell: spellText}, op == plan.OneOf
	case op == plan.OneOf:
		return comparison{cast: "text", spell: spellText}, true
	}
	return comparison{cast: "text", collation: ` COLLATE "C"`, spell: spellText}, true
}

func (c comparison) operand(b binding, raw codec.Raw) (text string, ok bool) {
	var v codec.Token
	if _, err := v.Read(raw); err != nil {
		return "", false
	}
	return c.spell(&b.Type, &v, raw)
}

func plain(raw codec.Raw) string {
	text, _, _ := codec.AppendText(nil, raw) // what is damaged has a kind that nobody takes
	return string(text)
}

func spellBool(_ *column.Type, v *codec.Token, raw codec.Raw) (string, bool) {
	return plain(raw), v.Kind == codec.Bool
}

func spellInt(_ *column.Type, v *codec.Token, raw codec.Raw) (string, bool) {
	return plain(raw), v.Kind == codec.Int
}

// floatDigits is how many digits a decimal may have, and still get a float of its own.
const floatDigits = 15

var shortNumber = regexp.MustCompile(`^-?[\d.]{1,15}$`)

// spellDecimal takes a float only for a narrow column, since DuckDB may then compare floats, and
// in a wide one, many values round to the same.
func spellDecimal(t *column.Type, v *codec.Token, raw codec.Raw) (string, bool) {
	text := plain(raw)
	exact := v.Kind == codec.Decimal || v.Kind == codec.Float64 && t.Kind == column.Decimal && t.Width <= floatDigits
	_, fits := table.Fit(*t, raw) // or DuckDB may round one side, to make room
	return text, v.Kind == codec.Int || exact && fits && shortNumber.MatchString(text)
}

// spellDouble takes short numbers, which become the same float whether or not they are a DECIMAL first.
func spellDouble(_ *column.Type, v *codec.Token, raw codec.Raw) (string, bool) {
	text := plain(raw)
	return text, v.Kind.Numeric() && v.Kind != codec.Float32 && shortNumber.MatchString(text)
}

func spellText(_ *column.Type, v *codec.Token, _ codec.Raw) (string, bool) {
	return string(v.Data), v.Kind == codec.String && utf8.Valid(v.Data) && !bytes.Contains(v.Data, []byte{0})
}

func spellUUID(t *column.Type, v *codec.Token, raw codec.Raw) (string, bool) {
	cell, ok := table.Fit(*t, raw)
	return plain(cell), ok && v.Kind == codec.String
}

func spellDate(_ *column.Type, v *codec.Token, _ codec.Raw) (string, bool) {
	day, err := time.Parse(time.DateOnly, string(v.Data))
	return string(v.Data), v.Kind == codec.String && err == nil && day.Year() > 0
}

// timestampLayouts have no offset but UTC's, as DuckDB drops one when it makes a TIMESTAMP.
var timestampLayouts = []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z", time.DateTime + "+00"}

func spellTimestamp(_ *column.Type, v *codec.Token, _ codec.Raw) (string, bool) {
	var when time.Time
	ok := false
	if v.Kind == codec.Time {
		when, ok = v.Instant()
	}
	for i := 0; i < len(timestampLayouts) && v.Kind == codec.String && !ok; i++ {
		parsed, err := time.Parse(timestampLayouts[i], string(v.Data))
		when, ok = parsed, err == nil
	}
	return string(appendTimestamp(nil, when)), ok && when.Nanosecond()%1000 == 0 && when.Year() > 0 && when.Year() < 10000
}

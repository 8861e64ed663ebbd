package write

import (
	"regexp"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// literalRows returns the cells of an INSERT ... VALUES, if it takes no SQL engine to know them all.
func (r *run) literalRows() ([][]codec.Raw, bool) {
	s := &r.plan.steps[0]
	if r.change.Verb != statement.Insert || r.change.Rows == nil || (r.change.With != "" && len(s.columns) > 0) {
		return nil, false
	}
	rows := make([][]codec.Raw, len(s.rows))
	for i, row := range s.rows {
		rows[i] = make([]codec.Raw, len(row))
		for j, text := range row {
			value, ok := literal(text, r.Args)
			if ok && !loose(r.plan.target, s.columns[j]) {
				value, ok = withoutCast(r.plan.target.Columns[s.columns[j]].Type, value)
			}
			if !ok {
				return nil, false
			}
			rows[i][j] = value
		}
	}
	return rows, true
}

// plainNumber matches what SQL and JSON read as the same exact number, which is never a negative zero.
var plainNumber = regexp.MustCompile(`^(-?[1-9]\d{0,18}(\.\d{1,19})?|0(\.\d{1,19})?|-0\.\d{0,18}[1-9])$`)

// literal returns the value of an expression that is a parameter or a simple constant.
func literal(text string, args map[string]codec.Raw) (value codec.Raw, ok bool) {
	if plainNumber.MatchString(text) {
		return codec.AppendDecimal(nil, []byte(text)), true
	}
	var t lex.Token
	for t = range lex.Tokens(text) {
		break
	}
	switch {
	case t.Text != text:
		return nil, false
	case t.Kind == lex.Parameter:
		value, ok = args[text[1:]]
		return value, ok
	case t.Kind == lex.String && strings.HasPrefix(text, "'"):
		return msgp.AppendString(nil, t.Unquoted()), true
	case t.Is("TRUE"), t.Is("FALSE"):
		return msgp.AppendBool(nil, t.Is("TRUE")), true
	default:
		return msgp.AppendNil(nil), t.Is("NULL")
	}
}

// withoutCast returns the cell that a cast of a value would give, if that is beyond doubt. It is
// not for text that must be parsed: SQL reads JSON and times otherwise than a record's field is read.
func withoutCast(t column.Type, value codec.Raw) (codec.Raw, bool) {
	switch kind := tokenOf(value).Kind; {
	case kind == codec.Nil:
	case t.Holds(column.JSON):
		return nil, false
	case kind == codec.String && t.Kind != column.Varchar && t.Kind != column.UUID && t.Kind != column.Date:
		return nil, false
	}
	return table.Fit(t, value)
}

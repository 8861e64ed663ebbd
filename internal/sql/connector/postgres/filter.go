package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/plan"
)

// A filter is a condition that the server applies. It keeps every row that DuckDB would.
type filter struct {
	subject string // the column, as SQL
	op      plan.Op
	cast    string // the type of the values
	values  []string
}

type filters []filter

// Pushed returns the conditions that the server would apply, which depends on its columns' types.
func (t *Table) Pushed(request source.Request) (text string) {
	if len(request.Conditions) == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), acquireTimeout)
	defer cancel()
	err := t.use(ctx, func(conn *pgx.Conn) error {
		all, err := t.describe(ctx, conn.PgConn())
		text = t.filters(conn.PgConn(), all, request).String()
		return err
	})
	if err != nil {
		return fmt.Sprintf("unknown (%v)", err)
	}
	return text
}

func (t *Table) filters(conn *pgconn.PgConn, all attributes, request source.Request) (pushed filters) {
	unicode := conn.ParameterStatus("server_encoding") == "UTF8"
	for _, c := range request.Conditions {
		bound, err := t.bind(all, []int{c.Column})
		if err != nil || len(c.Values) == 0 || rounded(bound[0], c.Column, request) {
			continue
		}
		how, ok := comparisonOf(bound[0], c.Op, unicode)
		f := filter{subject: bound[0].remote.quoted() + how.collation, op: c.Op, cast: how.cast, values: make([]string, len(c.Values))}
		for i := 0; i < len(c.Values) && ok; i++ {
			f.values[i], ok = how.operand(bound[0], c.Values[i].Of(request.Args))
		}
		if ok {
			pushed = append(pushed, f)
		}
	}
	return pushed
}

// rounded reports whether DuckDB may compare a wide column as floats, since one of its bounds is a
// float. That makes the other bound of a BETWEEN inexact too.
func rounded(b binding, col int, request source.Request) bool {
	narrow := b.Type.Kind == column.Double || (b.Type.Kind == column.Decimal && b.Type.Width <= floatDigits)
	return !narrow && slices.ContainsFunc(request.Conditions, func(c plan.Condition) bool {
		return c.Column == col && slices.ContainsFunc(c.Values, func(v plan.Value) bool {
			var t codec.Token
			_, _ = t.Read(v.Of(request.Args)) // what is damaged is not pushed down anyway
			return t.Kind == codec.Float32 || t.Kind == codec.Float64
		})
	})
}

var operators = map[plan.Op]string{plan.OneOf: "=", plan.AtLeast: ">=", plan.AtMost: "<="}

// clause returns the WHERE clause, if there is one, and its parameters.
func (all filters) clause() (sql string, parameters [][]byte) {
	keyword := " WHERE "
	for i, f := range all {
		operand, value := fmt.Sprintf("$%d::%s", i+1, f.cast), []byte(f.values[0])
		if len(f.values) > 1 {
			operand, value = "ANY("+operand+"[])", arrayOf(f.values)
		}
		sql += keyword + f.subject + " " + operators[f.op] + " " + operand
		keyword, parameters = " AND ", append(parameters, value)
	}
	return sql, parameters
}

func arrayOf(values []string) []byte {
	text := []byte{'{'}
	for _, value := range values {
		text = append(appendElement(text, []byte(value)), ',')
	}
	return append(text[:len(text)-1], '}')
}

// String returns the filters for a person to read.
func (all filters) String() string {
	const most = 8
	shown := make([]string, len(all))
	for i, f := range all {
		var values []string
		for _, value := range f.values[:min(len(f.values), most)] {
			values = append(values, f.show(value))
		}
		if len(f.values) > most {
			values = append(values, "…")
		}
		if shown[i] = f.subject + " " + operators[f.op] + " " + values[0]; len(values) > 1 {
			shown[i] = f.subject + " IN (" + strings.Join(values, ", ") + ")"
		}
	}
	return strings.Join(shown, " AND ")
}

func (f filter) show(value string) string {
	switch f.cast {
	case "bool", "int8", "numeric", "float8":
		return value
	}
	return column.Literal(value)
}

package duck

import (
	"context"
	"strings"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// Describe returns the columns that Query would give, without running the statement. Arguments shape
// the columns of a query, but not those of a RETURNING clause.
func (c *Conn) Describe(ctx context.Context, sql string, args Args) (columns []column.Column, _ error) {
	var variable bool
	err := c.interruptibly(ctx, func() error {
		s, err := c.prepare(sql, args)
		if err != nil {
			return err
		}
		defer s.close()
		if variable = s.variable(); !variable {
			columns, err = s.columns()
		}
		return err
	})
	if variable {
		return c.describeQuery(ctx, sql, args)
	}
	return columns, err
}

// variable reports whether the statement is a query whose columns are not settled by preparing it:
// one with parameters, or a PIVOT.
func (s *statement) variable() bool {
	if capi.PreparedStatementType(s.handle) == capi.StatementTypeSelect {
		return capi.NParams(s.handle) > 0
	}
	return capi.PreparedStatementType(s.handle) == capi.StatementTypeMulti
}

// columns returns what DuckDB made of the statement before it saw the arguments.
func (s *statement) columns() (columns []column.Column, _ error) {
	for i := range capi.PreparedStatementColumnCount(s.handle) {
		if capi.PreparedStatementColumnType(s.handle, i) == capi.TypeInvalid && capi.NParams(s.handle) > 0 {
			return nil, refusal(classInput, "the types of the result depend on a parameter; cast it, as in $1::BIGINT")
		}
		c, _, err := s.column(capi.PreparedStatementColumnName(s.handle, i), capi.PreparedStatementColumnLogicalType(s.handle, i))
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// describeQuery asks DESCRIBE, the only way to bind a query to its arguments and not start it.
// That spells types as SQL, so a second statement has DuckDB read them back.
func (c *Conn) describeQuery(ctx context.Context, sql string, args Args) ([]column.Column, error) {
	const prefix = "DESCRIBE "
	numbering := renumber(sql)
	var nulls []string
	err := c.Query(ctx, prefix+sql, args, func(_ []column.Column, page []byte) error {
		rows, err := codec.Collect(codec.Rows[[]*string](codec.Blocks(page)))
		for _, row := range rows {
			name, spelling := numbering.columnName(*row[0]), *row[1]
			nulls = append(nulls, "NULL::"+spelling+" AS "+column.Quote(name))
		}
		return err
	})
	if err != nil {
		return nil, withoutPrefix(err, prefix)
	}
	return c.Describe(ctx, "SELECT "+strings.Join(nulls, ", "), nil)
}

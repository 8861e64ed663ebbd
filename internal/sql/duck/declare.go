package duck

import (
	"context"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/lex"
)

// A Declaration is what CREATE TABLE says of a table.
type Declaration struct {
	Columns []cacheop.Column
	Key     []string // the primary key's columns, in order
}

const (
	createDeclared = `CREATE TEMP TABLE declared `
	declaredWhere  = ` WHERE database_name = 'temp' AND table_name = 'declared'`
	declaredKey    = `SELECT unnest(constraint_column_names) FROM duckdb_constraints()` + declaredWhere +
		` AND constraint_type = 'PRIMARY KEY'`
	declaredDetails = `SELECT {not_null: NOT is_nullable, "default": coalesce(column_default, '')} FROM duckdb_columns()` +
		declaredWhere + ` ORDER BY column_index`
)

// Declare reads the parenthesised list of a CREATE TABLE. It refuses what a cache cannot keep or
// enforce. The position of an [*Error] is an offset in body.
func (db *DB) Declare(ctx context.Context, body string) (d Declaration, _ error) {
	if err := checkBody(body); err != nil {
		return d, err
	}
	err := db.with(func(c *Conn) (err error) {
		if err = c.Exec(ctx, "BEGIN", nil); err != nil {
			return err
		}
		if err = c.Exec(ctx, createDeclared+body, nil); err != nil {
			return withoutPrefix(err, createDeclared)
		}
		d, err = c.readDeclared(ctx)
		return err
	})
	return d, err
}

// unsupported is keyed by reserved words, which cannot be the bare name of anything.
var unsupported = map[string]string{
	"CHECK":      "CHECK constraints",
	"UNIQUE":     "UNIQUE constraints",
	"FOREIGN":    "FOREIGN KEY constraints",
	"REFERENCES": "FOREIGN KEY constraints",
	"COLLATE":    "collations (COLLATE)",
}

// checkBody goes by tokens, because DuckDB would look for a foreign key's table before its catalog
// could tell of the key, and would run a query that followed the list.
func checkBody(body string) error {
	depth, begun := 0, false
	for t := range lex.Tokens(body) {
		feature, refused := unsupported[strings.ToUpper(t.Text)]
		switch {
		case depth == 0 && (begun || !t.Is("(")):
			return &Error{classParser, "expected only a list of columns in parentheses, but found " + t.Text, t.At}
		case t.Is("("):
			depth, begun = depth+1, true
		case t.Is(")"):
			depth--
		case refused:
			return &Error{classUnsupported, feature + " are not supported", t.At}
		case depth == 1 && t.Is("AS"):
			return &Error{classUnsupported, "generated columns are not supported", t.At}
		}
	}
	return nil
}

func (c *Conn) readDeclared(ctx context.Context) (d Declaration, _ error) {
	columns, err := c.Describe(ctx, "FROM temp.declared", nil)
	if err != nil {
		return d, err
	}
	if err := checkColumns(columns); err != nil {
		return d, err
	}
	if d.Columns, err = collect[cacheop.Column](ctx, c, declaredDetails, nil); err != nil {
		return d, err
	}
	if d.Key, err = collect[string](ctx, c, declaredKey, nil); err != nil {
		return d, err
	}
	for i, c := range columns {
		d.Columns[i].Column = c
		// The key is spelled as in its clause, which may differ in case.
		if k := slices.IndexFunc(d.Key, func(name string) bool { return foldName(name) == foldName(c.Name) }); k >= 0 {
			d.Key[k], d.Columns[i].NotNull = c.Name, true
		}
	}
	return d, nil
}

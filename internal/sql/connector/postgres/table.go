package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// A Table is a mapping over a table or a view.
type Table struct {
	db      *Database
	mapping *object.Mapping
	name    string // quoted
}

// Open returns the table of a mapping. It does no I/O.
func (db *Database) Open(m *object.Mapping) (*Table, error) {
	if len(m.External) == 0 || len(m.External) > 2 || slices.ContainsFunc(m.External, badName) {
		return nil, errors.New("the external name of a PostgreSQL table is TABLE or SCHEMA.TABLE, each of up to 63 bytes")
	}
	return &Table{db: db, mapping: m, name: pgx.Identifier(m.External).Sanitize()}, source.CheckOptions(m.Options)
}

// badName reports whether a name would be changed on its way, and so might become that of another table.
func badName(name string) bool { return name == "" || len(name) > 63 || strings.Contains(name, "\x00") }

// An attribute is a column as the server has it.
type attribute struct {
	name string
	kind
	modifier int32
}

func (a *attribute) quoted() string { return column.Quote(a.name) }

type attributes []attribute

// describe returns the table's columns. Within a transaction, they then stay as they are.
func (t *Table) describe(ctx context.Context, conn *pgconn.PgConn) (attributes, error) {
	described, err := conn.Prepare(ctx, "", "SELECT * FROM "+t.name, nil)
	if err != nil {
		return nil, t.fault(ctx, err)
	}
	all := make(attributes, len(described.Fields))
	for i, f := range described.Fields {
		all[i] = attribute{f.Name, kindOf(f.DataTypeOID), f.TypeModifier}
	}
	return all, nil
}

// find returns the column with a name, or else the only one with that name in another case.
func (all attributes) find(name string) (*attribute, error) {
	var alike []*attribute
	names := make([]string, len(all))
	for i := range all {
		if names[i] = all[i].name; names[i] == name {
			return &all[i], nil
		} else if strings.EqualFold(names[i], name) {
			alike = append(alike, &all[i])
		}
	}
	if len(alike) != 1 {
		return nil, fmt.Errorf("it has no column %q; its columns are %s", name, record.List(names))
	}
	return alike[0], nil
}

// A binding is a mapping's column with the server's.
type binding struct {
	*object.Field
	remote *attribute
}

func (t *Table) bind(all attributes, columns []int) ([]binding, error) {
	bound := make([]binding, len(columns))
	for i, at := range columns {
		f := &t.mapping.Columns[at]
		remote, err := all.find(f.External)
		if err != nil {
			return nil, t.blame(err)
		}
		bound[i] = binding{f, remote}
	}
	return bound, nil
}

func names(bound []binding) string {
	quoted := make([]string, len(bound))
	for i, b := range bound {
		quoted[i] = b.remote.quoted()
	}
	return strings.Join(quoted, ", ")
}

// Infer returns the table's columns.
func (t *Table) Infer(ctx context.Context) (fields []object.Field, err error) {
	err = t.use(ctx, func(conn *pgx.Conn) error {
		all, err := t.describe(ctx, conn.PgConn())
		for _, a := range all {
			fields = append(fields, object.Field{Column: column.Column{Name: a.name, Type: a.inferred()}, External: a.name})
		}
		return err
	})
	return fields, err
}

// use calls do with a connection. One that is left in a statement or a transaction is closed, which rolls it back.
func (t *Table) use(ctx context.Context, do func(*pgx.Conn) error) error {
	conn, err := t.db.acquire(ctx)
	if err != nil {
		return t.blame(err)
	}
	defer conn.Release()
	return do(conn.Conn())
}

// begin starts a transaction, and returns the table's columns.
func (t *Table) begin(ctx context.Context, conn *pgconn.PgConn, statement string) (attributes, error) {
	if err := conn.Exec(ctx, statement).Close(); err != nil {
		return nil, t.fault(ctx, err)
	}
	return t.describe(ctx, conn)
}

// fault is blame for an error of pgx.
func (t *Table) fault(ctx context.Context, err error) error { return t.blame(explain(ctx, err)) }

func (t *Table) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("PostgreSQL table %s: %w", t.name, err)
}

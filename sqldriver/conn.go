package sqldriver

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sqlclient"
)

// ErrNoTransactions is what Begin returns. It matches [errors.ErrUnsupported].
var ErrNoTransactions = fmt.Errorf("%w: Grid's SQL has no transactions; use one statement, or Transact in package cache", errors.ErrUnsupported)

// A conn has no state on any node, and so cannot go bad.
type conn struct {
	catalog cache.Catalog
	query   cacheop.Query  // all but its text and arguments
	own     *client.Client // nil if the client is shared
}

// Package sql would silently do without an optional method whose signature was wrong.
var (
	_ driver.QueryerContext    = (*conn)(nil)
	_ driver.ExecerContext     = (*conn)(nil)
	_ driver.ConnBeginTx       = (*conn)(nil)
	_ driver.NamedValueChecker = (*conn)(nil)
	_ driver.Pinger            = (*conn)(nil)
	_ driver.StmtQueryContext  = stmt{}
	_ driver.StmtExecContext   = stmt{}
	_ driver.DriverContext     = gridDriver{}

	_ driver.RowsColumnTypeDatabaseTypeName = (*rows)(nil)
	_ driver.RowsColumnTypePrecisionScale   = (*rows)(nil)
	_ driver.RowsColumnTypeScanType         = (*rows)(nil)
)

func (c *conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	q, err := c.bind(text, args)
	if err != nil {
		return nil, err
	}
	return openRows(sqlclient.Run(ctx, c.catalog.Backend, q))
}

func (c *conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	q, err := c.bind(text, args)
	if err != nil {
		return nil, err
	}
	changed, err := sqlclient.Exec(ctx, c.catalog.Backend, q)
	return driver.RowsAffected(changed), err
}

func (c *conn) bind(text string, args []driver.NamedValue) (q cacheop.Query, err error) {
	q = c.query
	q.Text = text
	for i := 0; i < len(args) && err == nil; i++ {
		err = sqlclient.Bind(&q, args[i].Name, args[i].Value)
	}
	return q, err
}

// CheckNamedValue lets slices and large integers through as they are. Package sql sees to a Valuer.
func (*conn) CheckNamedValue(arg *driver.NamedValue) error {
	if _, ok := arg.Value.(driver.Valuer); ok {
		return driver.ErrSkip
	}
	return nil
}

func (c *conn) Ping(ctx context.Context) error {
	_, err := c.catalog.Namespaces(ctx)
	return err
}

func (*conn) Begin() (driver.Tx, error) { return nil, ErrNoTransactions }

func (*conn) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) {
	return nil, ErrNoTransactions
}

func (c *conn) Prepare(text string) (driver.Stmt, error) { return stmt{c, text}, nil }

func (c *conn) Close() error {
	if c.own != nil {
		c.own.Close()
	}
	return nil
}

// A stmt is only its text, which a node first sees when it is run.
type stmt struct {
	conn *conn
	text string
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), positional(args))
}

func (s stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), positional(args))
}

func (stmt) NumInput() int { return -1 }
func (stmt) Close() error  { return nil }

func positional(values []driver.Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, value := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return args
}

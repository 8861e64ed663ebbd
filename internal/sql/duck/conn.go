package duck

import (
	"context"
	"errors"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// A Conn runs one statement at a time, for one user at a time. Temporary objects stay with it in the
// pool, so whoever makes one must drop it or roll it back.
//
// A transaction takes its snapshot when it first uses a table. Any error aborts it, after which
// COMMIT rolls it back and reports success.
type Conn struct {
	db         *DB
	handle     capi.Connection
	transacted bool // a transaction may be open
}

// Release rolls back any open transaction and ends the use of c. A second call does nothing.
func (c *Conn) Release() {
	if c.handle.Ptr == nil {
		return
	}
	if c.transacted {
		// This fails only if there is no transaction, or no database left to hold one.
		_ = c.Exec(context.Background(), "ROLLBACK", nil)
	}
	c.db.recycle(c.handle)
	c.handle = capi.Connection{}
}

// Exec runs exactly one statement to its end and drops its rows.
func (c *Conn) Exec(ctx context.Context, sql string, args Args) error {
	return c.run(ctx, sql, args, func(r *result) error {
		return r.chunks(func(capi.DataChunk) error { return nil })
	})
}

// Query runs exactly one statement and hands its rows to each as they are made, in pages of about
// 256 KiB that each may keep. If the statement succeeds there is at least one page, which may be empty.
// An error from each ends the query and is returned as it is, but does not undo a write that has
// begun to return rows. Each must not use c.
func (c *Conn) Query(ctx context.Context, sql string, args Args, each func(columns []column.Column, rows []byte) error) error {
	return c.run(ctx, sql, args, func(r *result) error {
		return r.pages(func(columns []column.Column, rows []byte) error {
			// DuckDB goes on serving the rows that it has buffered when it is interrupted.
			if err := context.Cause(ctx); err != nil {
				return err
			}
			return each(columns, rows)
		})
	})
}

func (c *Conn) run(ctx context.Context, sql string, args Args, read func(*result) error) error {
	return c.interruptibly(ctx, func() error {
		s, err := c.prepare(sql, args)
		if err != nil {
			return err
		}
		defer s.close()
		return s.execute(read)
	})
}

// interruptibly does work, and interrupts DuckDB if ctx ends first. Work that succeeds all the same
// is reported as a success, since it may have committed.
func (c *Conn) interruptibly(ctx context.Context, work func() error) error {
	if c.handle.Ptr == nil {
		return errors.New("the SQL connection was used after its release")
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer c.watch(ctx)()
	err := work()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// watch interrupts c from the end of ctx until stop is called. Once would not do, because
// DuckDB forgets an interrupt at the start of each phase of a statement.
func (c *Conn) watch(ctx context.Context) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for again := time.Tick(2 * time.Millisecond); ; {
			capi.Interrupt(c.handle)
			select {
			case <-stopping:
				return
			case <-again:
			}
		}
	})
	return func() {
		if !disarm() {
			close(stopping)
			<-stopped
		}
	}
}

// collect returns the values of a query that has one column.
func collect[T any](ctx context.Context, c *Conn, sql string, args Args) (values []T, _ error) {
	err := c.Query(ctx, sql, args, func(_ []column.Column, page []byte) error {
		for row, err := range codec.Rows[[1]T](codec.Blocks(page)) {
			if err != nil {
				return err
			}
			values = append(values, row[0])
		}
		return nil
	})
	return values, err
}

package postgres

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/connector/source"
)

// chunkSize is how much of a write is held before it is sent.
const chunkSize = 1 << 20

// A chunk is rows on their way to the server.
type chunk interface {
	// add takes the text of each cell, which is nil for NULL, and keeps none of it.
	add(texts [][]byte) (size int)

	// send writes and forgets the rows, and returns how many the server took.
	send(ctx context.Context, conn *pgconn.PgConn) (int64, error)
}

// Write adds rows in one transaction. With overwrite, a row whose primary key is taken sets the
// given columns of the one that has it. If the commit's outcome is unknown, the error is [cacheop.Unknown].
func (t *Table) Write(ctx context.Context, columns []int, rows source.Pages, overwrite bool) (written int64, err error) {
	err = t.use(ctx, func(conn *pgx.Conn) error {
		w, err := t.writer(ctx, conn, columns, overwrite)
		if err != nil {
			return err
		}
		if err := source.EachRow(rows, len(columns), func(cells []codec.Raw) error { return w.add(ctx, cells) }); err != nil {
			return err
		}
		written, err = w.commit(ctx)
		return err
	})
	return written, err
}

// A writer is the state of one call of Write.
type writer struct {
	table *Table
	conn  *pgconn.PgConn
	bound []binding
	chunk chunk
	texts [][]byte

	held    int // bytes in the chunk
	written int64
}

func (t *Table) writer(ctx context.Context, conn *pgx.Conn, columns []int, overwrite bool) (*writer, error) {
	w := &writer{table: t, conn: conn.PgConn(), texts: make([][]byte, len(columns))}
	all, err := t.begin(ctx, w.conn, "BEGIN")
	if err != nil {
		return nil, err
	}
	if w.bound, err = t.bind(all, columns); err != nil {
		return nil, err
	}
	if overwrite {
		w.chunk, err = t.upserts(ctx, conn, w.bound)
	} else {
		w.chunk = &copies{statement: "COPY " + t.name + " (" + names(w.bound) + ") FROM STDIN"}
	}
	return w, err
}

func (w *writer) add(ctx context.Context, cells []codec.Raw) (err error) {
	for i, b := range w.bound {
		if w.texts[i], err = b.text(w.texts[i][:0], cells[i]); err != nil {
			return w.table.blame(err)
		}
	}
	if w.held += w.chunk.add(w.texts); w.held < chunkSize {
		return nil
	}
	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	if w.held == 0 {
		return nil
	}
	count, err := w.chunk.send(ctx, w.conn)
	w.held, w.written = 0, w.written+count
	return w.table.fault(ctx, err)
}

func (w *writer) commit(ctx context.Context) (written int64, _ error) {
	if err := cmp.Or(w.flush(ctx), context.Cause(ctx)); err != nil {
		return 0, err
	}
	err := w.conn.Exec(ctx, "COMMIT").Close()
	if err == nil {
		return w.written, nil
	}
	// A FATAL error may come after the commit, as while the server waits for a standby.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.SeverityUnlocalized == "ERROR" {
		return 0, w.table.fault(ctx, err)
	}
	return 0, cacheop.Failf(cacheop.Unknown, "%v; that was during the commit, so either all of the rows were written or none", w.table.fault(ctx, err))
}

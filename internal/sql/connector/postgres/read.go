package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/sql/connector/source"
)

// Read yields the rows of one snapshot of the table, as the server sends them.
func (t *Table) Read(ctx context.Context, request source.Request) source.Pages {
	return source.Paginate(func(emit func([]byte) error) error {
		return t.use(ctx, func(conn *pgx.Conn) error { return t.read(ctx, conn, request, emit) })
	})
}

func (t *Table) read(ctx context.Context, conn *pgx.Conn, request source.Request, emit func([]byte) error) error {
	all, err := t.begin(ctx, conn.PgConn(), "BEGIN READ ONLY")
	if err != nil {
		return err
	}
	bound, err := t.bind(all, request.Columns)
	if err != nil {
		return err
	}
	where, parameters := t.filters(conn.PgConn(), all, request).clause()
	querying, abandon := context.WithCancel(ctx)
	defer abandon()
	result := conn.PgConn().ExecParams(querying, "SELECT "+names(bound)+" FROM "+t.name+where, parameters, nil, nil, nil)
	if err := t.emitRows(result, newRowDecoder(bound, conn), emit); err != nil {
		abandon() // or closing would read all the rest
		_, _ = result.Close()
		_ = conn.Close(querying)
		return err
	}
	if _, err := result.Close(); err != nil {
		return t.fault(ctx, err)
	}
	return t.fault(ctx, conn.PgConn().Exec(ctx, "COMMIT").Close())
}

func (t *Table) emitRows(result *pgconn.ResultReader, d *rowDecoder, emit func([]byte) error) (err error) {
	var row []byte
	for result.NextRow() {
		if row, err = d.appendRow(row[:0], result.Values()); err != nil {
			return t.blame(err)
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}

// A rowDecoder turns the server's rows into a mapping's.
type rowDecoder struct {
	bound    []binding
	decoders []decoder
	value    []byte
}

func newRowDecoder(bound []binding, conn *pgx.Conn) *rowDecoder {
	d := &rowDecoder{bound: bound}
	for _, b := range bound {
		d.decoders = append(d.decoders, decoderFor(b.remote.kind, &b.Type, conn.TypeMap()))
	}
	return d
}

func (d *rowDecoder) appendRow(dst []byte, texts [][]byte) ([]byte, error) {
	dst = msgp.AppendArrayHeader(dst, uint32(len(texts)))
	for i, text := range texts {
		b, ok := d.bound[i], true
		if d.value = d.value[:0]; text != nil {
			d.value, ok = d.decoders[i](d.value, text)
		}
		if ok {
			dst, ok = source.AppendCell(dst, &b.Type, d.value)
		}
		if !ok {
			return nil, fmt.Errorf("%w; declare the column with a type that holds it, as VARCHAR does any value",
				source.Misfit(&b.Column, record.Excerpt(string(text))))
		}
	}
	return dst, nil
}

package duck

import (
	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/grid/grid/internal/sql/column"
)

const (
	pageRoom = 256 << 10
	pageFull = pageRoom - 8<<10 // so that the last row seldom outgrows the room
)

// A result is the stream of a running statement's rows.
type result struct {
	statement *statement
	handle    capi.Result
}

// chunks hands each chunk to use, which must not keep it.
func (r *result) chunks(use func(capi.DataChunk) error) error {
	for {
		chunk := capi.FetchChunk(r.handle)
		if chunk.Ptr == nil {
			return r.ending()
		}
		err := use(chunk)
		capi.DestroyDataChunk(&chunk)
		if err != nil {
			return err
		}
	}
}

// ending tells a failure from the end of the rows, which look alike when fetching.
func (r *result) ending() error {
	if message := capi.ResultError(&r.handle); message != "" {
		return r.statement.conn.db.failure(message)
	}
	return nil
}

func (r *result) columns() (columns []column.Column, layouts []layout, _ error) {
	for i := range capi.ColumnCount(&r.handle) {
		c, l, err := r.statement.column(capi.ColumnName(&r.handle, i), capi.ColumnLogicalType(&r.handle, i))
		if err != nil {
			return nil, nil, err
		}
		columns, layouts = append(columns, c), append(layouts, l)
	}
	return columns, layouts, nil
}

func (r *result) pages(each func([]column.Column, []byte) error) error {
	columns, layouts, err := r.columns()
	if err != nil {
		return err
	}
	var page []byte
	err = r.chunks(func(chunk capi.DataChunk) error {
		appendRow := rowReader(layouts, func(i capi.IdxT) capi.Vector { return capi.DataChunkGetVector(chunk, i) })
		for row := range int(capi.DataChunkGetSize(chunk)) {
			if len(page) >= pageFull {
				if err := each(columns, page); err != nil {
					return err
				}
				page = make([]byte, 0, pageRoom)
			}
			page = appendRow(page, row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return each(columns, page)
}

package sqldriver

import (
	"database/sql/driver"
	"io"
	"iter"
	"reflect"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sqlclient"
)

type rows struct {
	columns []column.Column
	data    []byte // what is left of the page
	next    func() (*cacheop.Rows, error, bool)
	stop    func()
}

// openRows waits for the first page, so that a statement's mistakes are errors of Query.
func openRows(pages sqlclient.Pages) (driver.Rows, error) {
	next, stop := iter.Pull2(pages)
	first, err, _ := next()
	if err != nil {
		stop()
		return nil, err
	}
	return &rows{first.Columns, first.Data, next, stop}, nil
}

func (r *rows) Next(into []driver.Value) (err error) {
	for len(r.data) == 0 {
		page, err, more := r.next()
		if !more {
			return io.EOF
		} else if err != nil {
			return err
		}
		r.data = page.Data
	}
	_, r.data, err = msgp.ReadArrayHeaderBytes(r.data)
	for i := 0; i < len(into) && err == nil; i++ {
		into[i], r.data, err = readCell(r.columns[i].Type.Kind, r.data)
	}
	return err
}

func (r *rows) Close() error {
	r.stop()
	return nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	return names
}

// ColumnTypeDatabaseTypeName leaves out a decimal's width and scale, as package sql asks.
func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	if t := r.columns[i].Type; t.Kind != column.Decimal {
		return t.String()
	}
	return string(column.Decimal)
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.columns[i].Type
	return int64(t.Width), int64(t.Scale), t.Kind == column.Decimal
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type { return scanType(r.columns[i].Type.Kind) }

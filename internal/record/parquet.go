package record

import (
	"errors"
	"reflect"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
)

// arenaSize is modest because a record that a task keeps holds on to its whole arena.
const arenaSize = 32 << 10

var errNotColumns = errors.New("the row does not have its file's columns; the dataset is damaged")

// readParquet yields each row of a Parquet file. The codec is lenient, as suits a task's own output,
// so each row is first fitted to T by the stricter rules for a user's columns.
func (r *Reader[T]) readParquet(layout *block.Layout, data []byte, yield func(T) error) (err error) {
	fit, err := rowFitter(reflect.TypeFor[T](), layout.Columns)
	if err != nil {
		return r.fault(err)
	}
	var fitted, arena []byte
	for line := r.line; len(data) > 0; line++ {
		r.line = line
		if fitted, data, err = fit(fitted[:0], data); err != nil {
			return r.fault(err)
		}
		if len(fitted) > cap(arena)-len(arena) { // records alias it, so it is never reused
			arena = make([]byte, 0, max(arenaSize, len(fitted)))
		}
		arena = append(arena, fitted...)
		if _, err := r.codec.Decode(arena[len(arena)-len(fitted):], &r.record); err != nil {
			return r.fault(err)
		}
		if err := yield(r.record); err != nil {
			return err
		}
	}
	return nil
}

func rowFitter(t reflect.Type, columns []block.Column) (fitter, error) {
	switch {
	case len(columns) > 0 && t.Kind() == reflect.String:
		return nil, block.ErrParquetLines
	case len(columns) > 0 && hasFields(deref(t)):
		return newMatcher(deref(t), "", columns).fit, nil
	case len(columns) > 0 && t.Kind() == reflect.Map && !readsItself(t):
		return columnsFitter(t.Elem(), columns), nil
	}
	return fitterFor(t, ""), nil
}

// columnsFitter fits each column of a row to the element of a map.
func columnsFitter(element reflect.Type, columns []block.Column) fitter {
	fitters := make(map[string]fitter, len(columns))
	for _, c := range columns {
		fitters[c.Name] = fitterFor(element, c.Name)
	}
	return func(dst, src []byte) (out, rest []byte, err error) {
		count, rest, err := msgp.ReadMapHeaderBytes(src)
		dst = msgp.AppendMapHeader(dst, count)
		for ; count > 0 && err == nil; count-- {
			name, value, bad := msgp.ReadStringZC(rest)
			fit := fitters[string(name)]
			if bad != nil || fit == nil {
				return nil, nil, errNotColumns
			}
			dst, rest, err = fit(msgp.AppendStringFromBytes(dst, name), value)
		}
		return dst, rest, err
	}
}

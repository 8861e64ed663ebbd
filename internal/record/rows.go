package record

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
)

var errNotPair = errors.New("the row is not a key and a value; the dataset is damaged")

// readRows yields each row of task output.
func (r *Reader[T]) readRows(format block.Format, data []byte, yield func(T) error) (err error) {
	valueOnly := format == block.Pairs && !r.entry
	for line := r.line; len(data) > 0; line++ {
		r.line = line
		if valueOnly {
			if data, err = skipKey(data); err != nil {
				return r.fault(err)
			}
		}
		if data, err = r.codec.Decode(data, &r.record); err != nil {
			return r.fault(err)
		}
		if err := yield(r.record); err != nil {
			return err
		}
	}
	return nil
}

// skipKey returns data from the value of its first pair on.
func skipKey(data []byte) ([]byte, error) {
	size, data, err := msgp.ReadMapHeaderBytes(data)
	if err != nil || size != 2 {
		return nil, errNotPair
	}
	for range 3 { // "key", the key, "value"
		if data, err = codec.Skip(data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// isEntry reports whether t is a struct of just "key" and "value".
func isEntry(t reflect.Type) bool {
	if t = deref(t); t.Kind() != reflect.Struct {
		return false
	}
	fields, err := codec.Fields(t)
	has := func(name string) bool {
		return slices.ContainsFunc(fields, func(f codec.Field) bool { return strings.EqualFold(f.Name, name) })
	}
	return err == nil && len(fields) == 2 && has("key") && has("value")
}

package record

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/record/sheet"
)

// A setter sets the zero value at p from one cell. Its error continues a sentence that starts with the cell.
type setter func(p unsafe.Pointer, cell string) error

// setterFor returns the setter for values of type t. Lists, maps and structs are written in a cell as JSON.
func setterFor(t reflect.Type, column block.Column, json *jsonDecoder) setter {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return parsed(func(cell string) (time.Time, error) { return sheet.Time(cell, column.DateOrder) })
	case t == reflect.TypeFor[time.Duration]():
		return parsed(sheet.Duration)
	case implements[encoding.TextUnmarshaler](t):
		return textSetter(t)
	case t.Kind() == reflect.Pointer:
		return pointerSetter(t, setterFor(t.Elem(), column, json))
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		return func(p unsafe.Pointer, cell string) error { *(*any)(p) = cell; return nil }
	case t.Kind() == reflect.String:
		return func(p unsafe.Pointer, cell string) error { *(*string)(p) = cell; return nil }
	case t.Kind() == reflect.Bool:
		return parsed(sheet.Bool)
	case numberSetters[t.Kind()] != nil:
		return numberSetters[t.Kind()](column.Decimal)
	}
	return jsonSetter(t, json)
}

var numberSetters = map[reflect.Kind]func(block.Decimal) setter{
	reflect.Int:     number[int](sheet.Int),
	reflect.Int8:    number[int8](sheet.Int),
	reflect.Int16:   number[int16](sheet.Int),
	reflect.Int32:   number[int32](sheet.Int),
	reflect.Int64:   number[int64](sheet.Int),
	reflect.Uint:    number[uint](sheet.Uint),
	reflect.Uint8:   number[uint8](sheet.Uint),
	reflect.Uint16:  number[uint16](sheet.Uint),
	reflect.Uint32:  number[uint32](sheet.Uint),
	reflect.Uint64:  number[uint64](sheet.Uint),
	reflect.Float32: number[float32](sheet.Float),
	reflect.Float64: number[float64](sheet.Float),
}

type numeric interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// number makes setters for N from the parser of its widest relative.
func number[N, Wide numeric](parse func(string, block.Decimal, int) (Wide, error)) func(block.Decimal) setter {
	return func(mark block.Decimal) setter {
		return func(p unsafe.Pointer, cell string) error {
			n, err := parse(strings.TrimSpace(cell), mark, bitsOf[N]())
			*(*N)(p) = N(n)
			return err
		}
	}
}

func bitsOf[N numeric]() int { return 8 * int(unsafe.Sizeof(N(0))) }

func parsed[V any](parse func(string) (V, error)) setter {
	return func(p unsafe.Pointer, cell string) (err error) {
		*(*V)(p), err = parse(strings.TrimSpace(cell))
		return err
	}
}

func pointerSetter(t reflect.Type, set setter) setter {
	text := t.Elem().Kind() == reflect.String
	return func(p unsafe.Pointer, cell string) error {
		if cell == "" || !text && strings.TrimSpace(cell) == "" {
			return nil
		}
		return set(allocate(t, p), cell)
	}
}

// allocate points the pointer of type t at p to a new zero value, and returns that value's address.
func allocate(t reflect.Type, p unsafe.Pointer) unsafe.Pointer {
	value := reflect.New(t.Elem()).UnsafePointer()
	*(*unsafe.Pointer)(p) = value
	return value
}

func textSetter(t reflect.Type) setter {
	return func(p unsafe.Pointer, cell string) error {
		return notA(t, reflect.NewAt(t, p).Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(cell)))
	}
}

func jsonSetter(t reflect.Type, json *jsonDecoder) setter {
	return func(p unsafe.Pointer, cell string) error {
		if cell == "" && (t.Kind() == reflect.Slice || t.Kind() == reflect.Map) {
			return nil
		}
		return notA(t, explainJSON(json.decode(cell, reflect.NewAt(t, p).Interface()), ""))
	}
}

func notA(t reflect.Type, err error) error {
	if err != nil {
		return fmt.Errorf("cannot be read as %v: %w", t, err)
	}
	return nil
}

func cellError(column string, t reflect.Type, cell string, err error) error {
	if strings.TrimSpace(cell) == "" {
		return fmt.Errorf("column %q is empty; to allow that, use *%v in place of %[2]v", column, t)
	}
	return fmt.Errorf("column %q (%v): %s %w", column, t, Excerpt(cell), err)
}

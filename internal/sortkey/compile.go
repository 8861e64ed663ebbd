package sortkey

import (
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/grid/grid/internal/limit"
)

// A compiler builds coders. It holds those of the types it is in the middle
// of, so that a type may contain a slice of itself.
type compiler map[reflect.Type]*coder

// compile returns the coder of t, which path leads to from the key.
func (open compiler) compile(t reflect.Type, path string) (*coder, error) {
	if c, ok := open[t]; ok {
		return c, nil
	}
	c := new(coder)
	open[t] = c
	defer delete(open, t)

	built, err := open.byStructure(t, path)
	if err != nil {
		if !isText(t) {
			return nil, err
		}
		built = textCoder(t)
	}
	*c = *built
	return c, nil
}

func (open compiler) byStructure(t reflect.Type, path string) (*coder, error) {
	switch kind := t.Kind(); {
	case kind == reflect.Bool, reflect.Uint <= kind && kind <= reflect.Uintptr:
		return integerCoder(t.Size(), 0), nil
	case reflect.Int <= kind && kind <= reflect.Int64:
		return integerCoder(t.Size(), 1<<(t.Bits()-1)), nil
	case kind == reflect.Float32, kind == reflect.Float64:
		return floatCoder(t.Size()), nil
	case isBytes(t):
		return escapedCoder(t), nil
	case kind == reflect.Array:
		return open.array(t, path)
	case kind == reflect.Slice:
		return open.slice(t, path)
	case kind != reflect.Struct:
		return nil, refuse(t, path)
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		return timeCoder, nil
	case t.ConvertibleTo(reflect.TypeFor[netip.Addr]()):
		return addrCoder, nil
	default:
		return open.fields(t, path)
	}
}

func refuse(t reflect.Type, path string) error {
	remedy := "use numbers, strings, times, or structs and slices of them"
	switch t.Kind() {
	case reflect.Pointer:
		remedy = "use the value it points to"
	case reflect.Map:
		remedy = "use a struct or a sorted slice"
	case reflect.Interface:
		remedy = "use a concrete type"
	}
	if path == "" {
		return fmt.Errorf("it has no order; %s", remedy)
	}
	if !strings.Contains(path, ".") {
		return fmt.Errorf("its elements have type %v, which has no order; %s", t, remedy)
	}
	return fmt.Errorf("field %s has type %v, which has no order; %s, or leave the field out of the key with `json:\"-\"`",
		strings.TrimPrefix(path, "."), t, remedy)
}

// A part is a field of a struct or an element of an array.
type part struct {
	*coder
	offset uintptr
}

func (open compiler) fields(t reflect.Type, path string) (*coder, error) {
	var parts []part
	for field := range t.Fields() {
		if field.Name == "_" || field.Tag.Get("json") == "-" || field.Type.Size() == 0 {
			continue
		}
		c, err := open.compile(field.Type, path+"."+field.Name)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{c, field.Offset})
	}
	return partsCoder(parts), nil
}

func (open compiler) array(t reflect.Type, path string) (*coder, error) {
	if t.Elem().Kind() == reflect.Uint8 {
		return byteArrayCoder(t.Len()), nil
	}
	c, err := open.compile(t.Elem(), path+"[]")
	if err != nil {
		return nil, err
	}
	parts := make([]part, t.Len())
	for i := range parts {
		parts[i] = part{c, uintptr(i) * t.Elem().Size()}
	}
	return partsCoder(parts), nil
}

func partsCoder(parts []part) *coder {
	return &coder{
		append: func(dst []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
			for _, part := range parts {
				if dst, err = part.append(dst, unsafe.Add(p, part.offset), depth); err != nil {
					return nil, err
				}
			}
			return dst, nil
		},
		decode: func(src []byte, p unsafe.Pointer) (_ []byte, err error) {
			for _, part := range parts {
				if src, err = part.decode(src, unsafe.Add(p, part.offset)); err != nil {
					return nil, err
				}
			}
			return src, nil
		},
	}
}

const (
	sliceEnd     = 0
	sliceElement = 1
)

func (open compiler) slice(t reflect.Type, path string) (*coder, error) {
	elem, err := open.compile(t.Elem(), path+"[]")
	if err != nil {
		return nil, err
	}
	return &coder{
		append: func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			return appendSlice(dst, reflect.NewAt(t, p).Elem(), elem, depth+1)
		},
		decode: func(src []byte, p unsafe.Pointer) ([]byte, error) {
			return decodeSlice(src, reflect.NewAt(t, p).Elem(), elem)
		},
	}, nil
}

func appendSlice(dst []byte, slice reflect.Value, elem *coder, depth int) (_ []byte, err error) {
	if depth > limit.Depth {
		return nil, fmt.Errorf("slices nest more than %d deep", limit.Depth)
	}
	for i := range slice.Len() {
		if dst, err = elem.append(append(dst, sliceElement), slice.Index(i).Addr().UnsafePointer(), depth); err != nil {
			return nil, err
		}
	}
	return append(dst, sliceEnd), nil
}

func decodeSlice(src []byte, slice reflect.Value, elem *coder) (_ []byte, err error) {
	for i := 0; len(src) > 0 && src[0] == sliceElement; i++ {
		slice.Grow(1)
		slice.SetLen(i + 1)
		if src, err = elem.decode(src[1:], slice.Index(i).Addr().UnsafePointer()); err != nil {
			return nil, err
		}
	}
	if len(src) == 0 || src[0] != sliceEnd {
		return nil, errMalformed
	}
	return src[1:], nil
}

package shuffle

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
)

// A valueCodec encodes and decodes values for one goroutine.
type valueCodec[V any] struct {
	codec   *codec.Codec[V]
	flat    bool
	encoded []byte
	keeper  keeper
}

func newValueCodec[V any]() (*valueCodec[V], error) {
	c, err := codec.For[V]()
	if err != nil {
		return nil, fmt.Errorf("%v cannot be a value: %w", reflect.TypeFor[V](), err)
	}
	return &valueCodec[V]{codec: c, flat: c.Flat()}, nil
}

// plain reports whether assignment snapshots a V and encoding one cannot fail,
// so that there is no need to encode it while its emit can still be blamed.
func (c *valueCodec[V]) plain() bool {
	return c.flat && !hasMarshaler(reflect.TypeFor[V]())
}

// hasMarshaler reports whether any part of a flat type encodes itself.
func hasMarshaler(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	if p.Implements(reflect.TypeFor[encoding.TextMarshaler]()) || p.Implements(reflect.TypeFor[json.Marshaler]()) {
		return true
	}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if hasMarshaler(field.Type) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Array && hasMarshaler(t.Elem())
}

// encode returns bytes that are valid until its next call.
func (c *valueCodec[V]) encode(v V) ([]byte, error) {
	if unsafe.Sizeof(v) == 0 {
		return nil, nil
	}
	encoded, err := c.codec.Append(c.encoded[:0], &v)
	if err != nil {
		return nil, fmt.Errorf("%w the value: %w", ErrBadPair, err)
	}
	if len(encoded) > limit.Value {
		return nil, tooLarge("value", len(encoded), limit.Value)
	}
	c.encoded = encoded
	return encoded, nil
}

// decode returns a value that does not alias src.
func (c *valueCodec[V]) decode(src []byte) (v V, err error) {
	if unsafe.Sizeof(v) == 0 {
		return v, nil
	}
	if !c.flat {
		src = c.keeper.copy(src)
	}
	rest, err := c.codec.Decode(src, &v)
	if err != nil {
		return v, fmt.Errorf("decode a shuffled value: %w", err)
	}
	if len(rest) > 0 {
		return v, fmt.Errorf("decode a shuffled value: %d bytes are left over", len(rest))
	}
	return v, nil
}

func tooLarge(what string, size, most int) error {
	return fmt.Errorf("%w a %s of %d bytes: the limit is %d MiB", ErrBadPair, what, size, most>>20)
}

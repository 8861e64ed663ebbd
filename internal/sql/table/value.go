package table

import (
	"fmt"
	"iter"

	"github.com/grid/grid/internal/codec"
)

// A value is well-formed msgpack. The Data of a list or map begins with its elements.
// The zero value is that of a missing field.
type value struct {
	codec.Token
	raw []byte
}

// parse returns the one value that src holds. An empty src is nil, as an empty [codec.Raw] is.
func parse(src []byte) (v value, ok bool) {
	if len(src) == 0 {
		src = null
	}
	rest, ok := v.read(src)
	return v, ok && len(rest) == 0
}

var null = []byte{0xc0}

// read sets v to the value at the front of src, and returns what follows it.
func (v *value) read(src []byte) (rest []byte, ok bool) {
	rest, err := v.Read(src)
	if err == nil && (v.Kind == codec.List || v.Kind == codec.Map) {
		v.Data = rest
		rest, err = codec.Skip(src)
	}
	v.raw = src[:len(src)-len(rest)]
	return rest, err == nil
}

func (v *value) null() bool { return v.Kind <= codec.Nil }

// named reports whether v, the key of a map's entry, is the name of a column or a struct's field.
func (v *value) named(name string) bool { return v.Kind == codec.String && sameName(v.Data, name) }

// elements yields those of a list.
func (v *value) elements() iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		var element value
		rest := v.Data
		for i := range v.Len() {
			if rest, _ = element.read(rest); !yield(i, element) {
				return
			}
		}
	}
}

// entries yields the keys and values of a map.
func (v *value) entries() iter.Seq2[value, value] {
	return func(yield func(value, value) bool) {
		var key, element value
		rest := v.Data
		for range v.Len() {
			rest, _ = key.read(rest)
			if rest, _ = element.read(rest); !yield(key, element) {
				return
			}
		}
	}
}

// Excerpt returns the beginning of an encoded value, for a message.
func Excerpt(src []byte) string {
	text, _, err := codec.AppendJSON(nil, src)
	if err != nil {
		return "damaged data"
	}
	return shorten(string(text))
}

func shorten(text string) string {
	if short := fmt.Sprintf("%.60s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

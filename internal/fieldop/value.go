package fieldop

import (
	"errors"
	"fmt"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

// A value is the encoding of exactly one value, or empty for one that is absent.
type value = codec.Raw

// null returns an encoded nil that the caller may keep.
func null() value { return msgp.AppendNil(nil) }

func absent(v value) bool { return len(v) == 0 || msgp.IsNil(v) }

func integer(n int) value { return codec.AppendInt(nil, int64(n)) }

// check reports why v is not exactly one well-formed value.
func check(v []byte) error {
	rest, err := codec.Skip(v)
	if err == nil && len(rest) > 0 {
		return errors.New("more bytes follow the encoded value")
	}
	return err
}

// head returns the first token of v, and the elements that follow it in a list or map.
// Whatever cannot be read counts as nil: those who must refuse damage call check first.
func head(v value) (t codec.Token, body []byte) {
	body, err := t.Read(v)
	if err != nil {
		return codec.Token{Kind: codec.Nil}, nil
	}
	return t, body
}

// cut splits the first value off src. Both parts are empty if it is damaged.
func cut(src []byte) (v value, rest []byte) {
	rest, err := codec.Skip(src)
	if err != nil {
		return nil, nil
	}
	n := len(src) - len(rest)
	return src[:n:n], rest
}

func isCollection(v value) bool {
	t, _ := head(v)
	return t.Kind == codec.List || t.Kind == codec.Map
}

// mismatch says that what is named holds a t where the operation needs something else.
func mismatch(name string, t codec.Token, want string) error {
	return fmt.Errorf("%s is %s, not %s", name, classOf(t.Kind), want)
}

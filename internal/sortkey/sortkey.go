// Package sortkey encodes keys so that bytes.Compare on the encodings gives the
// natural order of the keys, and equal keys have equal encodings.
//
//	bool          one byte
//	integer       big-endian in its own width, the sign bit flipped
//	float         as an integer of the same order; -0 is 0, and every NaN is one key before all others
//	string, bytes each 00 written as 00 FF, then 00 01; as a whole key, just the bytes
//	time.Time     Unix seconds and nanoseconds; decoded as UTC
//	netip.Addr    IPv4 before IPv6, then address and zone
//	array, struct the parts in order, unexported fields too, but not those tagged `json:"-"`
//	slice         01 before each element, then 00; nil and empty are one key
//
// A type that fits none of these is encoded as its text if it is comparable and
// can marshal and unmarshal text. No encoding but that of a whole-key string is
// a prefix of another of its type, which is what lets parts be concatenated.
package sortkey

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

var errMalformed = errors.New("malformed key")

// A Codec encodes and decodes keys of type K. It is safe for concurrent use.
type Codec[K any] struct{ coder *coder }

// For returns the codec of K, or an error that says which part of K cannot be in a key.
func For[K any]() (*Codec[K], error) {
	t := reflect.TypeFor[K]()
	if isBytes(t) {
		return &Codec[K]{rawCoder(t)}, nil
	}
	c, err := compiler{}.compile(t, "")
	if err != nil {
		return nil, fmt.Errorf("%v cannot be a key: %w", t, err)
	}
	return &Codec[K]{c}, nil
}

// Append appends the encoding of *key to dst. It fails only if a MarshalText
// method does, or if slices nest past limit.Depth.
func (c *Codec[K]) Append(dst []byte, key *K) ([]byte, error) {
	return c.coder.append(dst, unsafe.Pointer(key), 0)
}

// Decode overwrites *key with the key that src, all of it, encodes. Strings and
// byte slices in the key may alias src, which must not change afterwards.
func (c *Codec[K]) Decode(src []byte, key *K) error {
	*key = *new(K)
	rest, err := c.coder.decode(src, unsafe.Pointer(key))
	if err == nil && len(rest) > 0 {
		return errMalformed
	}
	return err
}

// A coder handles values of one type, which it reaches by address because
// reflection may not set unexported fields.
type coder struct {
	// append is told how many slices enclose the value.
	append func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error)
	// decode expects a zero value at p.
	decode func(src []byte, p unsafe.Pointer) (rest []byte, err error)
}

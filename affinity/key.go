// Package affinity maps keys to partitions, and partitions to nodes. It is pure.
//
// Records whose affinity keys are equal lie in the same partition of their namespace, whichever
// caches they are in.
package affinity

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A Key is the parts of a record's key as canonical text:
// int32(5), int64(5) and "5" are one part, and "005" is another.
type Key []string

// Partition returns the partition of an affinity key, which is one part of a key or all of them.
// It is part of the stored format, and never changes.
func (k Key) Partition(partitions int) int {
	return int(xxhash.Sum64String(strings.Join(k, "\x00")) % uint64(partitions))
}

// String returns a key of one part as it is, and a longer one in parentheses.
func (k Key) String() string {
	if len(k) == 1 {
		return k[0]
	}
	return "(" + strings.Join(k, ", ") + ")"
}

// KeyOf returns the key that a value stands for: a string, an integer or an
// [encoding.TextMarshaler] is one part, and a struct, slice or array of those is several.
func KeyOf(value any) (Key, error) {
	switch v := value.(type) {
	case string:
		return Key{v}, nil
	case int:
		return Key{strconv.Itoa(v)}, nil
	case Key:
		return v, nil
	}
	v := reflect.ValueOf(value)
	parts, composite := partsOf(v)
	if !composite {
		parts = []reflect.Value{v}
	}
	key := make(Key, len(parts))
	for i, part := range parts {
		var err error
		if key[i], err = partText(part); err != nil {
			return nil, err
		}
	}
	return key, nil
}

func partsOf(v reflect.Value) (parts []reflect.Value, composite bool) {
	switch {
	case !v.IsValid() || v.Type().Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return nil, false
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, v.Field(i))
		}
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			parts = append(parts, v.Index(i))
		}
	default:
		return nil, false
	}
	return parts, true
}

func partText(v reflect.Value) (string, error) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return "", errors.New("a key cannot be nil")
	}
	if v.CanInterface() {
		if m, ok := v.Interface().(encoding.TextMarshaler); ok {
			text, err := m.MarshalText()
			return string(text), err
		}
	}
	switch {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), nil
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), nil
	}
	return "", fmt.Errorf("a part of a key must be a string or an integer, not a %s", v.Type())
}

// Decode is the reverse of [KeyOf]. It takes a pointer.
func (k Key) Decode(into any) error {
	if s, ok := into.(*string); ok && len(k) == 1 {
		*s = k[0]
		return nil
	}
	v := reflect.ValueOf(into).Elem()
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(k), len(k)))
	}
	parts, composite := partsOf(v)
	if !composite {
		parts = []reflect.Value{v}
	}
	if len(parts) != len(k) {
		return fmt.Errorf("key %s has %d parts, but a %s has %d", k, len(k), v.Type(), len(parts))
	}
	for i, part := range parts {
		if err := setPart(part, k[i]); err != nil {
			return fmt.Errorf("key %s: %w", k, err)
		}
	}
	return nil
}

func setPart(v reflect.Value, text string) error {
	if !v.CanSet() {
		return errors.New("the fields of a key's struct must be exported")
	}
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch {
	case v.Kind() == reflect.String, v.Type() == reflect.TypeFor[any]():
		v.Set(reflect.ValueOf(text).Convert(v.Type()))
	case v.CanInt():
		n, _ := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
	case v.CanUint():
		n, _ := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
	}
	// "007" is not the key 7, so an integer must spell the part exactly.
	if back, err := partText(v); err != nil || back != text {
		return fmt.Errorf("%q does not fit a %s", text, v.Type())
	}
	return nil
}

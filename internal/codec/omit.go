package codec

import (
	"reflect"
	"time"
	"unsafe"
)

// An omission reports whether the field at p is to be left out. A nil one leaves nothing out.
type omission func(p unsafe.Pointer) bool

type zeroer interface{ IsZero() bool }

func omissionOf(f Field) omission {
	var empty, zero omission
	if f.OmitEmpty {
		empty = whenEmpty(f.Type)
	}
	if f.OmitZero {
		zero = whenZero(f.Type)
	}
	switch {
	case empty == nil:
		return zero
	case zero == nil:
		return empty
	}
	return func(p unsafe.Pointer) bool { return empty(p) || zero(p) }
}

func whenEmpty(t reflect.Type) omission {
	switch t.Kind() {
	case reflect.Struct:
		return nil
	case reflect.Slice:
		return func(p unsafe.Pointer) bool { return (*sliceHeader)(p).len == 0 }
	case reflect.Map, reflect.Array:
		return func(p unsafe.Pointer) bool { return valueAt(t, p).Len() == 0 }
	}
	return whenUnset(t)
}

func whenZero(t reflect.Type) omission {
	switch {
	case t == timeType:
		return func(p unsafe.Pointer) bool { return (*time.Time)(p).IsZero() }
	case has[zeroer](t):
		return func(p unsafe.Pointer) bool { return methodsAt[zeroer](t, p).IsZero() }
	case t.Kind() == reflect.Pointer && has[zeroer](t.Elem()):
		target := whenZero(t.Elem())
		return func(p unsafe.Pointer) bool {
			p = *(*unsafe.Pointer)(p)
			return p == nil || target(p)
		}
	}
	return whenUnset(t)
}

// whenUnset omits the zero value of t, without reflection for the commonest kinds.
func whenUnset(t reflect.Type) omission {
	switch t.Kind() {
	case reflect.Bool:
		return isZero[bool]
	case reflect.String:
		return isZero[string]
	case reflect.Int, reflect.Uint:
		return isZero[int]
	case reflect.Int32, reflect.Uint32:
		return isZero[int32]
	case reflect.Int64, reflect.Uint64:
		return isZero[int64]
	case reflect.Pointer:
		return isZero[unsafe.Pointer]
	}
	return func(p unsafe.Pointer) bool { return valueAt(t, p).IsZero() }
}

func isZero[T comparable](p unsafe.Pointer) bool {
	var zero T
	return *(*T)(p) == zero
}

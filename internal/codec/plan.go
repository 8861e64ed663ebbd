package codec

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/grid/grid/internal/limit"
)

// A plan moves values of one type. Plans of recursive types refer to each other before they are
// complete, so a plan must read another's functions when it runs and not when it is built.
type plan struct {
	encode encoder
	decode decoder
}

// An encoder appends the value at p to dst.
type encoder func(dst []byte, p unsafe.Pointer, s scope) ([]byte, error)

// A decoder reads one value into p, where the caller has put a zero value.
type decoder func(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error)

// A scope is where in the outermost value a plan is at work.
type scope struct {
	depth int32 // enclosing lists, maps and structs
	hops  int32 // pointers followed since the innermost of them
	keys  int32 // enclosing map keys, counted only on the way to JSON
	typed bool  // a person typed the source, as JSON: be strict, and accept JSON's spellings
}

// maxHops catches cycles made of pointers and interfaces alone, which add no depth.
const maxHops = 32

// enter moves into a list, map or struct, and reports whether that is allowed.
func (s *scope) enter() bool {
	s.depth++
	s.hops = 0
	return s.depth <= limit.Depth
}

// follow moves through a pointer, and reports whether that is allowed.
func (s *scope) follow() bool {
	s.hops++
	return s.hops <= maxHops
}

var plans sync.Map // reflect.Type → *plan, complete ones only

func planOf(t reflect.Type) (*plan, error) {
	if p, ok := plans.Load(t); ok {
		return p.(*plan), nil
	}
	p, err := planner{}.plan(t)
	if err != nil {
		return nil, fmt.Errorf("type %s: %w", t, err)
	}
	plans.Store(t, p)
	return p, nil
}

// A planner holds the plans that one call of planOf has begun.
type planner map[reflect.Type]*plan

func (b planner) plan(t reflect.Type) (*plan, error) {
	if p, ok := b[t]; ok {
		return p, nil
	}
	p := new(plan)
	b[t] = p
	built, err := b.build(t)
	if err != nil {
		return nil, err
	}
	*p = plan{built.encode, withTypedSpelling(t, built.decode)}
	return p, nil
}

func (b planner) build(t reflect.Type) (plan, error) {
	if p, ok := specialPlan(t); ok {
		return p, nil
	}
	if p, ok := scalarPlans[t.Kind()]; ok {
		return p, nil
	}
	switch t.Kind() {
	case reflect.Struct:
		return b.structPlan(t)
	case reflect.Map:
		return b.mapPlan(t)
	case reflect.Slice:
		return b.around(t, slicePlan)
	case reflect.Array:
		return b.around(t, arrayPlan)
	case reflect.Pointer:
		return b.around(t, pointerPlan)
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return plan{encodeAny, decodeAny}, nil
		}
	}
	return plan{}, fmt.Errorf(`a %s cannot be sent or stored; use a concrete data type, or tag the field json:"-"`, t)
}

// Opaque reports whether t travels in a form of its own, as time.Time does, and not as its kind suggests.
func Opaque(t reflect.Type) bool {
	_, special := specialPlan(t)
	return special
}

// specialPlan returns the plan of a type that does not travel as its kind suggests.
func specialPlan(t reflect.Type) (plan, bool) {
	switch {
	case t == rawType:
		return plan{encodeRaw, decodeRaw}, true
	case t == numberType:
		return plan{encodeNumber, decodeNumber}, true
	case isTime(t):
		return plan{encodeTime, decodeTime}, true
	case isText(t):
		return plan{textEncoder(t), textDecoder(t)}, true
	case has[jsonable](t):
		return plan{jsonEncoder(t), jsonDecoder(t)}, true
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !marshals(t.Elem()):
		return plan{encodeBytes, decodeBytes}, true
	}
	return plan{}, false
}

// around builds the plan of a slice, array or pointer around that of its element.
func (b planner) around(t reflect.Type, build func(reflect.Type, *plan) plan) (plan, error) {
	elem, err := b.plan(t.Elem())
	if err != nil {
		return plan{}, err
	}
	return build(t, elem), nil
}

// holds reports whether t, or a field or element within t's own memory, satisfies is.
func holds(t reflect.Type, is func(reflect.Type) bool) bool {
	if is(t) {
		return true
	}
	switch t.Kind() {
	case reflect.Array:
		return holds(t.Elem(), is)
	case reflect.Struct:
		for f := range t.Fields() {
			if holds(f.Type, is) {
				return true
			}
		}
	}
	return false
}

func isReference(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.String, reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface,
		reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return true
	}
	return false
}

// isExposed reports whether the address of a t may reach code that could keep it:
// one of its own methods, or a map iterator.
func isExposed(t reflect.Type) bool {
	return t != timeType && (t.Kind() == reflect.Map || marshals(t) || unmarshals(t) || has[zeroer](t))
}

// valueAt returns the t at p as a settable value, even if it is an unexported field.
func valueAt(t reflect.Type, p unsafe.Pointer) reflect.Value { return reflect.NewAt(t, p).Elem() }

package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// A Field is a part of a struct that travels.
type Field struct {
	Name      string
	Type      reflect.Type
	Index     []int   // as for reflect.Type.FieldByIndex
	Offset    uintptr // from the start of the struct; meaningless outside this package if Indirect
	OmitEmpty bool
	OmitZero  bool

	via []hop // the embedded pointers on the way, after which Offset applies
}

type hop struct {
	offset uintptr
	target reflect.Type
}

// Indirect reports whether the field lies behind an embedded pointer.
func (f *Field) Indirect() bool { return len(f.via) > 0 }

// Find returns the field's address in the struct at p, or nil if an embedded pointer is nil.
func (f *Field) Find(p unsafe.Pointer) unsafe.Pointer {
	for _, h := range f.via {
		if p = *(*unsafe.Pointer)(unsafe.Add(p, h.offset)); p == nil {
			return nil
		}
	}
	return unsafe.Add(p, f.Offset)
}

// Reach returns the field's address in the struct at p, filling in nil embedded pointers.
func (f *Field) Reach(p unsafe.Pointer) unsafe.Pointer {
	for _, h := range f.via {
		p = h.reach(p)
	}
	return unsafe.Add(p, f.Offset)
}

func (h hop) reach(p unsafe.Pointer) unsafe.Pointer {
	next := (*unsafe.Pointer)(unsafe.Add(p, h.offset))
	if *next == nil {
		*next = reflect.New(h.target).UnsafePointer()
	}
	return *next
}

// Fields returns the fields of the struct type t, in the order of their declaration.
//
// They are named, left out and promoted from embedded structs as in encoding/json, except where
// that would lose data unasked: unexported fields count, two fields of one name at one depth are
// an error, and an embedded type with its own encoding, such as time.Time, is a field like any
// other. Mutexes are left out. The caller must not change them.
func Fields(t reflect.Type) ([]Field, error) {
	if known, ok := knownFields.Load(t); ok {
		return known.([]Field), nil
	}
	fields, err := findFields(t)
	if err == nil {
		knownFields.Store(t, fields)
	}
	return fields, err
}

var knownFields sync.Map // reflect.Type → []Field

func findFields(t reflect.Type) ([]Field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	all := collect(t, Field{}, []reflect.Type{t})
	depth := map[string]int{}
	for _, f := range all {
		if d, ok := depth[f.Name]; !ok || len(f.Index) < d {
			depth[f.Name] = len(f.Index)
		}
	}
	visible := slices.DeleteFunc(all, func(f Field) bool { return len(f.Index) > depth[f.Name] })
	for i, f := range visible {
		if j := slices.IndexFunc(visible[:i], func(g Field) bool { return g.Name == f.Name }); j >= 0 {
			return nil, fmt.Errorf("fields %s and %s are both named %q; give one another json tag",
				goName(t, visible[j].Index), goName(t, f.Index), f.Name)
		}
	}
	return visible, nil
}

// collect lists the fields of t, which lies at parent inside the enclosing struct types.
func collect(t reflect.Type, parent Field, enclosing []reflect.Type) (fields []Field) {
	for sf := range t.Fields() {
		tag, inner := sf.Tag.Get("json"), pointee(sf.Type)
		if tag == "-" || sf.Name == "_" || isMutex(sf.Type) {
			continue
		}
		options := strings.Split(tag, ",")
		f := Field{
			Name:      options[0],
			Type:      sf.Type,
			Index:     slices.Concat(parent.Index, sf.Index),
			Offset:    parent.Offset + sf.Offset,
			OmitEmpty: slices.Contains(options[1:], "omitempty"),
			OmitZero:  slices.Contains(options[1:], "omitzero"),
			via:       parent.via,
		}
		switch promoted := sf.Anonymous && f.Name == "" && isPlainStruct(inner); {
		case !promoted:
			f.Name = cmp.Or(f.Name, sf.Name)
			fields = append(fields, f)
		case slices.Contains(enclosing, inner): // its fields would all be hidden by themselves
			f.Name = sf.Name
			fields = append(fields, f)
		default:
			if inner != sf.Type {
				f.via, f.Offset = append(slices.Clip(f.via), hop{f.Offset, inner}), 0
			}
			fields = append(fields, collect(inner, f, append(enclosing, inner))...)
		}
	}
	return fields
}

func isPlainStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !isTime(t) && !marshals(t)
}

// isMutex picks out the one kind of state that must not travel: it could arrive locked.
func isMutex(t reflect.Type) bool {
	return t == reflect.TypeFor[sync.Mutex]() || t == reflect.TypeFor[sync.RWMutex]()
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func goName(t reflect.Type, index []int) string {
	names := make([]string, len(index))
	for i := range index {
		names[i] = t.FieldByIndex(index[:i+1]).Name
	}
	return strings.Join(names, ".")
}

package codec

import (
	"fmt"
	"math/bits"
	"reflect"
	"strings"
	"unsafe"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/limit"
)

// A structure moves the fields of a struct.
type structure struct {
	members []member
	sparse  bool // some members may be left out
}

type member struct {
	Field
	key  encodedName
	plan *plan
	omit omission
}

func (b planner) structPlan(t reflect.Type) (plan, error) {
	fields, err := Fields(t)
	if err != nil {
		return plan{}, err
	}
	st := new(structure)
	for _, f := range fields {
		m := member{Field: f, key: encodeName(f.Name), omit: omissionOf(f)}
		if m.plan, err = b.plan(f.Type); err != nil {
			return plan{}, inField(goName(t, f.Index), err)
		}
		st.members = append(st.members, m)
		st.sparse = st.sparse || m.omit != nil || f.Indirect()
	}
	return plan{st.encode, st.decode}, nil
}

func (st *structure) encode(dst []byte, p unsafe.Pointer, s scope) (_ []byte, err error) {
	if !s.enter() {
		return nil, errTooDeep
	}
	header, count := len(dst), 0
	dst = msgp.AppendMapHeader(dst, uint32(len(st.members)))
	body := len(dst)
	for i := range st.members {
		m := &st.members[i]
		field := m.Find(p)
		if st.sparse && (field == nil || m.omit != nil && m.omit(field)) {
			continue
		}
		if dst, err = m.plan.encode(append(dst, m.key.text...), field, s); err != nil {
			return nil, inField(m.Name, err)
		}
		count++
	}
	if count < len(st.members) {
		recount(dst[header:body], count)
	}
	return dst, nil
}

// recount lowers the count in a map header. It keeps the header's width, so nothing has to move.
func recount(header []byte, count int) {
	if len(header) == 1 {
		header[0] = 0x80 | byte(count)
		return
	}
	for i := len(header) - 1; i > 0; i-- {
		header[i], count = byte(count), count>>8
	}
}

func (st *structure) decode(src []byte, p unsafe.Pointer, s scope) ([]byte, error) {
	count, src, err := s.openStruct(src)
	if err != nil {
		return nil, err
	}
	// Our own encoder writes members in order, so the next name is nearly always a later member's.
	var done uint64 // a bit for each member that came in order
	ordered := st.members[:min(len(st.members), 64)]
	for i := 0; count > 0; i++ {
		if i == len(ordered) {
			return st.decodeUnordered(src, p, done, count, s)
		}
		m := &ordered[i]
		if !m.key.leads(src) {
			continue
		}
		if src, err = m.plan.decode(src[len(m.key.text):], m.Reach(p), s); err != nil {
			return nil, inField(m.Name, err)
		}
		done, count = done|1<<i, count-1
	}
	return src, nil
}

func (s *scope) openStruct(src []byte) (count int, rest []byte, err error) {
	if len(src) > 0 && src[0]&0xf0 == 0x80 && s.depth < limit.Depth { // up to 15 entries
		s.enter()
		return int(src[0] & 0x0f), src[1:], nil
	}
	t, rest, err := s.open(src, Map)
	if err == nil && t.Kind == Nil {
		err = s.refuse(t, "an object")
	}
	return t.Len(), rest, err
}

// decodeUnordered reads count more entries, after the members whose bits are set in done.
func (st *structure) decodeUnordered(src []byte, p unsafe.Pointer, done uint64, count int, s scope) (_ []byte, err error) {
	var room [64]bool
	seen := append(room[:0], make([]bool, len(st.members))...)
	next := bits.Len64(done)
	for i := range next {
		seen[i] = done>>i&1 == 1
	}
	for range count {
		var name Token
		if src, err = name.Read(src); err != nil {
			return nil, err
		}
		if name.Kind != String {
			return nil, fmt.Errorf("expected a field name, got %s", name.describe())
		}
		i, exact := st.lookUp(alias(name.Data), next)
		switch {
		case i < 0 && s.typed:
			return nil, st.unknown(alias(name.Data))
		case i >= 0 && seen[i] && s.typed:
			return nil, inField(st.members[i].Name, errDuplicate)
		case i < 0 || seen[i] && !exact:
			src, err = skip(src, 1, s.depth)
		default:
			src, err = st.members[i].replace(src, p, seen[i], s)
			seen[i], next = true, i+1
		}
		if err != nil {
			return nil, err
		}
	}
	return src, nil
}

// replace decodes the member of the struct at p, which is dirty if it was decoded before.
func (m *member) replace(src []byte, p unsafe.Pointer, dirty bool, s scope) (rest []byte, err error) {
	field := m.Reach(p)
	if dirty {
		valueAt(m.Type, field).SetZero()
	}
	if rest, err = m.plan.decode(src, field, s); err != nil {
		return nil, inField(m.Name, err)
	}
	return rest, nil
}

// lookUp returns the index of the member with this name, or else with this name in another
// letter case, or else -1. It looks from likely onwards first.
func (st *structure) lookUp(name string, likely int) (index int, exact bool) {
	for i := likely; i < len(st.members); i++ {
		if st.members[i].Name == name {
			return i, true
		}
	}
	for i := range likely {
		if st.members[i].Name == name {
			return i, true
		}
	}
	for i := range st.members {
		if strings.EqualFold(st.members[i].Name, name) {
			return i, false
		}
	}
	return -1, false
}

func (st *structure) unknown(name string) error {
	if len(st.members) == 0 {
		return fmt.Errorf("unknown field %q; expected none", shorten(name))
	}
	names := make([]string, len(st.members))
	for i, m := range st.members {
		names[i] = m.Name
	}
	return fmt.Errorf("unknown field %q; the fields are %s", shorten(name), strings.Join(names, ", "))
}

package parquet

import (
	"bytes"
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

// A shape is what a survey has seen in one place of the rows.
type shape struct {
	path   string
	depth  int
	kinds  kinds
	traits traits

	// A msgpack map is an object with fields until its keys turn out to be data. Then it has a key and an element.
	key, element *shape
	fields       []*shape
	named        map[string]*shape
	objects      int64

	// These describe a field.
	name        string
	encodedName []byte
	position    int
	present     int64 // in how many of its parent's objects
	lastIn      int64 // the number of the latest of them
}

// Kinds is a set of codec.Kind.
type kinds uint16

const (
	null     kinds = 1 << codec.Nil
	integers kinds = 1<<codec.Int | 1<<codec.Uint
	floats   kinds = 1<<codec.Float32 | 1<<codec.Float64
	numbers        = integers | floats | 1<<codec.Decimal
	texts    kinds = 1<<codec.String | 1<<codec.Time // a time with an offset travels as a string
)

func kindsOf(k codec.Kind) kinds        { return 1 << k }
func (k kinds) has(one codec.Kind) bool { return k&kindsOf(one) != 0 }
func (k kinds) within(all kinds) bool   { return k&^null&^all == 0 }

func (k kinds) String() string {
	switch {
	case k.within(numbers):
		return "numbers"
	case k.has(codec.String):
		return "strings"
	case k.has(codec.Time):
		return "times"
	case k.has(codec.Bool):
		return "bools"
	case k.has(codec.Bytes):
		return "binary data"
	case k.has(codec.List):
		return "lists"
	}
	return "objects"
}

func (s *shape) child(name string) *shape {
	return &shape{name: name, path: join(s.path, name), depth: s.depth + 1}
}

func (s *shape) errorf(format string, args ...any) error {
	return inColumn(cmp.Or(s.path, bareName), fmt.Errorf(format, args...))
}

func (s *shape) conflict(a, b kinds) error {
	return s.errorf("it holds both %v and %v, but a Parquet column has one type; make them alike, or %s", a, b, useJSONL)
}

// admit adds kinds to the shape, unless no column could hold them with those that it has.
func (s *shape) admit(more kinds) error {
	all := s.kinds | more
	if !all.within(s.kinds) && !all.within(more) && !all.within(numbers) && !all.within(texts) {
		return s.conflict(s.kinds, more)
	}
	if s.kinds = all; all.has(codec.List) && s.element == nil {
		s.element = s.child("element")
	}
	return nil
}

// field returns the field whose name is at the front of src, or nil, and what follows the name.
// Rows nearly always have their fields in one order, so it tries the likely position first.
func (s *shape) field(src []byte, likely int) (_ *shape, value []byte, err error) {
	if likely < len(s.fields) {
		if value, ok := bytes.CutPrefix(src, s.fields[likely].encodedName); ok {
			return s.fields[likely], value, nil
		}
	}
	var name codec.Token
	if value, err = name.Read(src); err != nil || name.Kind != codec.String {
		return nil, value, err
	}
	return s.named[string(name.Data)], value, nil
}

// newName returns the key at the front of src, if it can name another field. The first object may have any number of them.
func (s *shape) newName(src []byte) (_ string, ok bool) {
	name, _, err := msgp.ReadStringBytes(src)
	return name, err == nil && utf8.ValidString(name) && (len(s.fields) < maxFields || s.objects == 1)
}

func (s *shape) addField(name string) *shape {
	if s.named == nil {
		s.named = map[string]*shape{}
	}
	field := s.child(name)
	field.position, field.encodedName = len(s.fields), msgp.AppendString(nil, name)
	s.fields, s.named[name] = append(s.fields, field), field
	return field
}

// becomeMap makes entries of the fields that have been seen, unless the shape is a map already.
func (s *shape) becomeMap() error {
	if s.key != nil {
		return nil
	}
	s.key, s.element = s.child("key"), s.child("value")
	for _, field := range s.fields {
		s.key.kinds = kindsOf(codec.String)
		s.key.traits.note(&codec.Token{Kind: codec.String, Data: []byte(field.name)})
		if err := s.element.absorb(field); err != nil {
			return err
		}
	}
	s.fields, s.named = nil, nil
	return nil
}

// absorb widens the shape to fit all that other has seen.
func (s *shape) absorb(other *shape) error {
	if err := s.admit(other.kinds); err != nil {
		return err
	}
	s.traits.absorb(other.traits)
	switch {
	case other.kinds.has(codec.List):
		return s.element.absorb(other.element)
	case other.kinds.has(codec.Map) && (s.key != nil || other.key != nil):
		return s.absorbEntries(other)
	}
	s.objects += other.objects
	for _, theirs := range other.fields {
		ours := s.named[theirs.name]
		if ours == nil {
			ours = s.addField(theirs.name)
		}
		ours.present += theirs.present
		if err := ours.absorb(theirs); err != nil {
			return err
		}
	}
	return nil
}

func (s *shape) absorbEntries(other *shape) error {
	if err := cmp.Or(s.becomeMap(), other.becomeMap()); err != nil {
		return err
	}
	return cmp.Or(s.key.absorb(other.key), s.element.absorb(other.element))
}

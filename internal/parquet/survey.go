package parquet

import (
	"fmt"
	"slices"

	pq "github.com/parquet-go/parquet-go"

	"github.com/grid/grid/internal/codec"
)

const (
	// maxDepth keeps levels within a byte, though a list takes two.
	maxDepth = 100

	// maxFields is how many names objects may have between them before they are taken for maps, whose keys are data.
	maxFields = 1000

	// maxColumns is the most that the library can write. It also bounds the memory of a survey.
	maxColumns = pq.MaxColumnIndex

	bareName = "value"
	useJSONL = "use the jsonl format"
)

var errTooWide = fmt.Errorf("the rows have more than %d different fields; %s", maxColumns, useJSONL)

// A Survey finds the schema that fits all the rows that it is shown. The zero value is ready for use.
type Survey struct {
	root   shape
	shapes int
}

// Add takes in the row at the front of src, and returns what follows it.
func (s *Survey) Add(src []byte) (rest []byte, err error) { return s.visit(&s.root, src) }

func (s *Survey) visit(at *shape, src []byte) (rest []byte, err error) {
	var t codec.Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	if !at.kinds.has(t.Kind) {
		if err := at.admit(kindsOf(t.Kind)); err != nil {
			return nil, err
		}
	}
	switch {
	case t.Kind != codec.List && t.Kind != codec.Map:
		at.traits.note(&t)
		return rest, nil
	case at.depth >= maxDepth:
		return nil, at.errorf("it nests more than %d deep; %s", maxDepth, useJSONL)
	case t.Kind == codec.List:
		return s.visitList(at, t.Len(), rest)
	case at.key != nil:
		return s.visitEntries(at, t.Len(), rest)
	}
	return s.visitObject(at, t.Len(), rest)
}

func (s *Survey) visitList(at *shape, count int, src []byte) (_ []byte, err error) {
	for ; count > 0 && err == nil; count-- {
		src, err = s.visit(at.element, src)
	}
	return src, err
}

func (s *Survey) visitEntries(at *shape, count int, src []byte) (_ []byte, err error) {
	for err = at.becomeMap(); count > 0 && err == nil; count-- {
		if src, err = s.visit(at.key, src); err == nil {
			src, err = s.visit(at.element, src)
		}
	}
	return src, err
}

func (s *Survey) visitObject(at *shape, count int, src []byte) ([]byte, error) {
	at.objects++
	next, added := 0, 0
	for ; count > 0; count-- {
		field, value, err := at.field(src, next)
		switch {
		case err != nil:
			return nil, err
		case field == nil:
			name, ok := at.newName(src)
			if !ok {
				return s.visitEntries(at, count, src)
			}
			if s.shapes++; s.shapes > maxColumns {
				return nil, errTooWide
			}
			field, added = at.addField(name), added+1
		case field.lastIn == at.objects:
			return nil, field.errorf("a row has it twice; %s", useJSONL)
		case added > 0:
			at.moveBefore(field, added)
			added = 0
		}
		field.lastIn, field.present, next = at.objects, field.present+1, field.position+1
		if src, err = s.visit(field, value); err != nil {
			return nil, err
		}
	}
	return src, nil
}

// moveBefore moves the last n fields ahead of next, so that one which the first rows left out takes its proper place.
func (s *shape) moveBefore(next *shape, n int) {
	kept := len(s.fields) - n
	s.fields = slices.Concat(s.fields[:next.position], s.fields[kept:], s.fields[next.position:kept])
	for i, field := range s.fields {
		field.position = i
	}
}

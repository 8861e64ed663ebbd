package parquet

import (
	"errors"

	"github.com/grid/grid/internal/codec"
)

var errChanged = errors.New("the rows changed while they were being written")

// A slot deals the values of one shape out to the columns below it.
type slot struct {
	shape    *shape
	levels            // of a value that is present
	children []*slot  // the fields, the element, or the key and the value
	chunks   []*chunk // the leaves at or below it
	encode   encoder  // of a leaf

	token  codec.Token // here and not on the stack, from where an encoder would move it to the heap
	filled bool        // the object that is being read has had this field
}

// shred takes the value at the front of src, which starts at the repetition level rep, and returns what follows it.
func (w *Writer) shred(s *slot, src []byte, rep uint32) (rest []byte, err error) {
	t := &s.token
	switch rest, err = t.Read(src); {
	case err != nil:
		return nil, err
	case !s.shape.kinds.has(t.Kind):
		return nil, errChanged
	case t.Kind == codec.Nil:
		return rest, w.mark(s, levels{rep, s.def - 1})
	case s.encode != nil:
		return rest, w.put(s, rep)
	case len(s.shape.fields) > 0:
		return w.shredObject(s, t.Len(), rest, rep)
	case t.Len() == 0:
		return rest, w.mark(s, levels{rep, s.def})
	}
	return w.shredRepeated(s, t.Len(), rest, rep)
}

func (w *Writer) shredRepeated(s *slot, count int, src []byte, rep uint32) (_ []byte, err error) {
	for range count {
		for _, child := range s.children {
			if src, err = w.shred(child, src, rep); err != nil {
				return nil, err
			}
		}
		rep = s.rep + 1
	}
	return src, nil
}

func (w *Writer) shredObject(s *slot, count int, src []byte, rep uint32) (_ []byte, err error) {
	for next := 0; count > 0; count-- {
		var field *shape
		if field, src, err = s.shape.field(src, next); err != nil {
			return nil, err
		}
		if field == nil || s.children[field.position].filled {
			return nil, errChanged
		}
		child := s.children[field.position]
		child.filled, next = true, field.position+1
		if src, err = w.shred(child, src, rep); err != nil {
			return nil, err
		}
	}
	for _, child := range s.children {
		if !child.filled && err == nil {
			err = w.mark(child, levels{rep, s.def})
		}
		child.filled = false
	}
	return src, err
}

// mark gives each column of a slot an entry with no value.
func (w *Writer) mark(s *slot, at levels) error {
	for _, c := range s.chunks {
		if err := w.enter(c, at); err != nil {
			return err
		}
		c.nulls++
	}
	return nil
}

// put adds a leaf's token to its column.
func (w *Writer) put(s *slot, rep uint32) error {
	c, fits := s.chunks[0], false
	if err := w.enter(c, levels{rep, s.def}); err != nil {
		return err
	}
	before := len(c.values)
	if c.values, fits = s.encode(c.values, &s.token); !fits {
		return errChanged
	}
	w.buffered += len(c.values) - before
	return nil
}

// enter starts an entry. A page ends only between rows, as some readers require.
func (w *Writer) enter(c *chunk, at levels) (err error) {
	if at.rep == 0 && len(c.values)+len(c.defs) >= w.pageSize {
		err = w.packer.closePage(c)
	}
	if c.defs = append(c.defs, byte(at.def)); c.rep > 0 {
		c.reps = append(c.reps, byte(at.rep))
	}
	w.buffered += 2
	return err
}

package parquet

import (
	"errors"

	pq "github.com/parquet-go/parquet-go"

	"github.com/grid/grid/internal/codec"
)

var errChanged = errors.New("the rows changed while they were being written")

// A slot deals the values of one shape out to the columns below it.
type slot struct {
	shape      *shape
	node       pq.Node
	levels             // of a value that is present
	children   []*slot // the fields, the element, or the key and the value
	first, end int     // the columns at or below it
	encode     encoder // of a leaf

	token  codec.Token // here and not on the stack, from where an encoder would move it to the heap
	filled bool        // the object that is being read has had this field
}

// shred takes the value at the front of src, which starts at the repetition level rep, and returns what follows it.
func (w *Writer) shred(s *slot, src []byte, rep int) (rest []byte, err error) {
	t := &s.token
	switch rest, err = t.Read(src); {
	case err != nil:
		return nil, err
	case !s.shape.kinds.has(t.Kind):
		return nil, errChanged
	case t.Kind == codec.Nil:
		w.mark(s, levels{rep, s.def - 1})
		return rest, nil
	case s.encode != nil:
		return rest, w.put(s, rep)
	case len(s.shape.fields) > 0:
		return w.shredObject(s, t.Len(), rest, rep)
	case t.Len() == 0:
		w.mark(s, levels{rep, s.def})
		return rest, nil
	}
	return w.shredRepeated(s, t.Len(), rest, rep)
}

func (w *Writer) shredRepeated(s *slot, count int, src []byte, rep int) (_ []byte, err error) {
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

func (w *Writer) shredObject(s *slot, count int, src []byte, rep int) (_ []byte, err error) {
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
		if !child.filled {
			w.mark(child, levels{rep, s.def})
		}
		child.filled = false
	}
	return src, nil
}

// mark gives each column of a slot an entry with no value.
func (w *Writer) mark(s *slot, at levels) {
	for column := s.first; column < s.end; column++ {
		w.enter(column, pq.NullValue(), at)
	}
}

// put adds a leaf's token to its column.
func (w *Writer) put(s *slot, rep int) error {
	value, fits := s.encode(&s.token)
	switch kind := value.Kind(); {
	case !fits:
		return errChanged
	case kind == pq.ByteArray || kind == pq.FixedLenByteArray: // the caller may reuse the row's memory
		start := len(w.arena)
		w.arena = append(w.arena, value.ByteArray()...)
		value, w.batched = kind.Value(w.arena[start:]), w.batched+len(w.arena)-start
	default:
		w.batched += 8
	}
	w.enter(s.first, value, levels{rep, s.def})
	return nil
}

func (w *Writer) enter(column int, value pq.Value, at levels) {
	w.batch[column] = append(w.batch[column], value.Level(at.rep, at.def, column))
	w.batched += 2
}

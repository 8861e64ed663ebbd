package write

import (
	"bytes"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sql/statement"
)

// A write is what a statement does to one record.
type write struct {
	cacheop.Address
	verb       statement.Verb
	generation uint64    // of the record that it was computed from; zero for an insert
	record     codec.Raw // for a delete, the old one if RETURNING needs it

	replace *replacement // of INSERT OR REPLACE
}

// overwrite is the verb of a SINK's writes, which depend on no record.
const overwrite statement.Verb = "SINK"

// opOverhead is more than an operation takes besides its key and value.
const opOverhead = 64

func (w *write) size() int { return len(w.Entry) + len(w.record) + opOverhead }

func (w *write) op() cacheop.Op {
	switch w.verb {
	case overwrite:
		return cacheop.Op{Kind: cacheop.Put, Entry: w.Entry, Value: w.record}
	case statement.Insert:
		return cacheop.Op{Kind: cacheop.Put, Entry: w.Entry, Value: w.record, Need: cacheop.Absent}
	case statement.Update:
		return cacheop.Op{Kind: cacheop.Put, Entry: w.Entry, Value: w.record, Equal: new(w.generation), TTL: cacheop.Keep}
	default:
		return cacheop.Op{Kind: cacheop.Delete, Entry: w.Entry, Equal: new(w.generation)}
	}
}

// A writeSet has at most one write for each record, in the order in which they came.
type writeSet struct {
	cache *cacheop.Info
	list  []write
	index map[string]int // by entry
	bytes int

	// clash judges a second write to a record. Only the first is kept, as clash leaves it.
	clash func(s *writeSet, first, second *write) error
}

func (r *run) newWriteSet(clash func(*writeSet, *write, *write) error) *writeSet {
	return &writeSet{cache: &r.Target.Cache, index: map[string]int{}, clash: clash}
}

func (s *writeSet) add(w write) error {
	if err := cacheop.CheckValue(w.record); err != nil {
		return invalid("key %s: %v", keyOf(s.cache, w.Entry), err)
	}
	if first := s.find(w.Entry); first != nil {
		return s.clash(s, first, &w)
	}
	s.index[w.Entry], s.list = len(s.list), append(s.list, w)
	return s.grow(w.size())
}

func (s *writeSet) grow(bytes int) error {
	if s.bytes += bytes; s.bytes > limit.StatementWrites {
		return invalid("the statement writes more than the limit of %d MiB; split it by a range of keys", limit.StatementWrites>>20)
	}
	return nil
}

func (s *writeSet) find(entry string) *write {
	if i, ok := s.index[entry]; ok {
		return &s.list[i]
	}
	return nil
}

// keepFirst is the rule of ON CONFLICT DO NOTHING.
func (*writeSet) keepFirst(_, _ *write) error { return nil }

// keepLast is the rule of SINK.
func (s *writeSet) keepLast(first, second *write) error {
	more := second.size() - first.size()
	*first = *second
	return s.grow(more)
}

// requireSame lets several rows have a say about a record only if it does not matter which is heard.
func (s *writeSet) requireSame(first, second *write) error {
	if first.verb != second.verb || !bytes.Equal(first.record, second.record) {
		return invalid("the statement changes key %s of table %s twice, in different ways; let one row decide", keyOf(s.cache, first.Entry), s.cache.Name)
	}
	return nil
}

// requireOneInsert also refuses to insert a key twice, even with the same values.
func (s *writeSet) requireOneInsert(first, second *write) error {
	if first.verb == statement.Insert || second.verb == statement.Insert {
		return cacheop.Failf(cacheop.Exists, "duplicate key %s in table %s: the statement has it twice", keyOf(s.cache, first.Entry), s.cache.Name)
	}
	return s.requireSame(first, second)
}

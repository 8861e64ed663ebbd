package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/btree"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/view"
)

// maxMatches is about where reading a column in DuckDB gets cheaper than fetching records one by one.
const maxMatches = 2000

// ErrTooMany means that a lookup is better made by a scan.
var ErrTooMany = errors.New("too many records match")

// Indexes finds records by the value of a column.
type Indexes struct {
	Views Views
	shelf shelf[indexKey, []index] // by partition
}

type indexKey struct{ content, column string }

// An index is that of one partition. It has a record whose value does not fit under every rank, so
// that no lookup passes over it in silence.
type index struct {
	version view.Version
	entries *btree.BTreeG[entry]
	misfits map[string]bool
}

type entry struct {
	Rank
	key string
}

// A Record is one with its partition.
type Record struct {
	cacheop.State
	Partition int
}

// Find returns the live records of some partitions whose column may be within one of some ranges,
// which must not overlap.
func (x *Indexes) Find(ctx context.Context, schema *table.Schema, col int, partitions []int, ranges []Range) ([]Record, error) {
	held, putBack, err := x.shelf.take(ctx, indexKey{schema.Cache.Content, definition(&schema.Columns[col])})
	if err != nil {
		return nil, err
	}
	defer putBack()
	if *held == nil {
		*held = make([]index, schema.Cache.Partitions())
	}
	s := search{schema: schema, column: col, ranges: ranges, indexes: *held, found: make([][]Record, len(*held)), builds: make(deltas, len(*held))}
	defer s.builds.close()
	for caches := []cacheop.Ref{schema.Cache.Pinned()}; len(partitions) > 0; {
		if err := x.Views.Look(ctx, caches, partitions, s.look); err != nil {
			return nil, err
		}
		if partitions, err = s.build(); err != nil {
			return nil, err
		}
	}
	return slices.Concat(s.found...), nil
}

// definition is the same for columns that read the same cells from a record.
func definition(c *table.Column) string {
	data, _ := codec.Marshal(c) // it travels between nodes
	return string(data)
}

// A search is one call of Find. Its slices are by partition.
type search struct {
	schema  *table.Schema
	column  int
	ranges  []Range
	indexes []index
	found   [][]Record
	builds  deltas
	matches atomic.Int64
}

// look leaves a whole partition to be indexed while writes go on, and to be looked at again.
func (s *search) look(partition int, tables []*view.Table) error {
	x := &s.indexes[partition]
	d, err := tables[0].Since(x.version)
	if d != nil && d.Anew && tables[0].Len() > maxMatches {
		s.builds[partition] = d
		return nil
	}
	if d != nil {
		err = s.apply(x, d)
	}
	now := time.Now().UnixMilli()
	x.each(s.ranges, func(key string) bool {
		if record, ok := tables[0].Get(key); ok && !record.Expired(now) {
			record.Key, record.Value = key, bytes.Clone(record.Value)
			s.found[partition] = append(s.found[partition], Record{record, partition})
		}
		if s.matches.Add(1) > maxMatches {
			err = ErrTooMany
		}
		return err == nil
	})
	return err
}

func (s *search) build() (built []int, err error) {
	for partition, d := range s.builds {
		if d != nil && err == nil {
			built, s.builds[partition], err = append(built, partition), nil, s.apply(&s.indexes[partition], d)
		}
	}
	return built, err
}

// apply closes the delta.
func (s *search) apply(x *index, d *view.Delta) error {
	defer d.Close()
	if x.version = d.To; d.Anew {
		less := func(a, b entry) bool { return cmp.Or(a.compare(b.Rank), strings.Compare(a.key, b.key)) < 0 }
		x.entries, x.misfits = btree.NewBTreeGOptions(less, btree.Options{NoLocks: true}), map[string]bool{}
	}
	reader, kind := s.schema.Reader([]int{s.column}), s.schema.Columns[s.column].Type.Kind
	var row []byte
	rankRecord := func(record *cacheop.State) (r Rank, ranked, fits bool) {
		var misfits []table.Misfit
		row, misfits = reader.Append(row[:0], 0, record)
		r, ranked = rankOf(kind, row[1:]) // past the header of the array
		return r, ranked, len(misfits) == 0 && (ranked || isNull(row[1:]))
	}
	for record := new(cacheop.State); d.Gone.Next(record); {
		r, _, _ := rankRecord(record)
		x.entries.Delete(entry{r, record.Key})
		delete(x.misfits, record.Key)
	}
	err := d.EachAdded(func(record *cacheop.State) error {
		if r, ranked, fits := rankRecord(record); !fits {
			x.misfits[strings.Clone(record.Key)] = true
		} else if ranked {
			x.entries.Set(entry{r, strings.Clone(record.Key)})
		}
		return nil
	})
	if err != nil {
		*x = index{}
	}
	return err
}

func (x *index) each(ranges []Range, yield func(key string) bool) {
	more := x.entries != nil
	for key := range x.misfits {
		more = more && yield(key)
	}
	for i := 0; more && i < len(ranges); i++ {
		x.entries.Ascend(entry{Rank: ranges[i].From}, func(e entry) bool {
			if e.compare(ranges[i].To) > 0 {
				return false
			}
			more = yield(e.key)
			return more
		})
	}
}

// Sweep drops the stale indexes.
func (x *Indexes) Sweep(stale Stale) {
	x.shelf.sweep(func(key indexKey, idle time.Duration) bool { return stale(key.content, idle) })
}

package jobs

import (
	"bytes"
	"context"
	"slices"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/connector/source"
)

const (
	// batchRows gives each of a namespace's usual 32 partitions nearly one full step.
	batchRows  = 26_000
	batchBytes = 16 << 20
)

// A draft is a batch that is being put together.
type draft struct {
	batch
	index map[string]int // of Writes, by entry
	bytes int
}

func (a *attempt) newDraft(position uint64) *draft {
	d := &draft{batch: batch{Position: position, Overwrite: a.Overwrite, DeadLetter: a.deadLetter}}
	if a.Cache != nil {
		d.Target = a.Cache.Cache
		d.Target.Table = cacheop.Table{} // the journal has no use for it
	}
	return d
}

func (d *draft) has(w write) bool {
	_, found := d.index[w.Entry]
	return found
}

// add lets the last write to a key win.
func (d *draft) add(writes []write) {
	if d.index == nil {
		d.index = make(map[string]int, len(writes))
	}
	d.Writes = slices.Grow(d.Writes, len(writes))
	for _, w := range writes {
		if i, found := d.index[w.Entry]; found {
			d.Writes[i] = w
		} else {
			d.index[w.Entry], d.Writes = len(d.Writes), append(d.Writes, w)
		}
		d.bytes += w.size()
	}
	d.Rows += int64(len(writes))
}

// appendWrites appends the records that pages of rows stand for. They may share their memory.
func (a *attempt) appendWrites(writes []write, pages ...[]byte) ([]write, error) {
	err := source.EachRow(codec.Blocks(pages...), len(a.Columns), func(cells []codec.Raw) error {
		address, record, err := a.Cache.Create(a.Columns, cells)
		if err != nil {
			return err
		}
		if len(record) > a.maxRecord {
			return invalid("a record of %d bytes is past the limit of %d", len(record), a.maxRecord)
		}
		writes = append(writes, write{Partition: address.Partition, Entry: address.Entry, Value: record})
		return nil
	})
	return writes, err
}

// admit adds all of some writes to a draft, or none.
func (a *attempt) admit(ctx context.Context, d *draft, writes []write) error {
	if !a.Overwrite && len(writes) > 0 {
		if err := a.checkDistinct(d, writes); err != nil {
			return err
		}
		if err := a.checkVacant(ctx, writes); err != nil {
			return err
		}
	}
	d.add(writes)
	return nil
}

func (a *attempt) checkDistinct(d *draft, writes []write) error {
	seen := make(map[string]bool, len(writes))
	for _, w := range writes {
		if seen[w.Entry] || d.has(w) {
			return a.rows.errDuplicate(w)
		}
		seen[w.Entry] = true
	}
	return nil
}

// checkVacant refuses a key that the cache has, unless an earlier attempt wrote the same record.
// That is written again, so a second row with its key is refused.
func (a *attempt) checkVacant(ctx context.Context, writes []write) error {
	if slices.ContainsFunc(writes, a.last.has) {
		if err := a.committing.Wait(); err != nil {
			return err
		}
	}
	kind := cacheop.Head
	if a.ownBelow != nil {
		kind = cacheop.Get
	}
	found, err := a.rows.look(ctx, kind, writes)
	for i, record := range found {
		switch w := &writes[i]; {
		case !record.Existed:
		case a.ownBelow != nil && record.Generation < a.ownBelow[w.Partition] && bytes.Equal(record.Value, w.Value):
			w.Over = record.Generation
		default:
			return a.rows.errDuplicate(*w)
		}
	}
	return err
}

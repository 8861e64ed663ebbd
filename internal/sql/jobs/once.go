package jobs

import (
	"bytes"
	"cmp"
	"context"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/store"
)

// fillCache runs a statement that reads no stream, from its first row.
func (a *attempt) fillCache(ctx context.Context) error {
	if err := a.beginAgain(ctx); err != nil {
		return err
	}
	var writes []write
	var size int
	flush := func() error {
		d := a.newDraft(0)
		if err := a.admit(ctx, d, writes); err != nil {
			return err
		}
		writes, size = writes[:0], 0
		return a.send(d)
	}
	err := a.Rows(ctx, nil, func(page []byte) (err error) {
		size += len(page)
		if writes, err = a.appendWrites(writes, bytes.Clone(page)); err == nil && (len(writes) >= batchRows || size >= batchBytes) {
			return flush()
		}
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// beginAgain takes account of what earlier attempts have written.
func (a *attempt) beginAgain(ctx context.Context) error {
	if job := a.job(); job.Batches == 0 && job.Rows == 0 {
		return nil
	}
	marks, err := a.rows.onEachMark(ctx, cacheop.Op{Kind: cacheop.Head})
	if err != nil {
		return err
	}
	for _, mark := range marks {
		a.ownBelow = append(a.ownBelow, mark.Results[0].Generation)
	}
	return a.update(ctx, func(j *store.SQLJob) { j.Rows = 0 })
}

// fillTable runs a statement that reads no stream, as one write. A dismissal gives that time to end.
func (a *attempt) fillTable() error {
	if job := a.job(); job.Writing {
		return invalid("the job's rows may or may not have been inserted (%s); look at the target, as RESUME inserts them all again",
			cmp.Or(job.Error, "it was cut short"))
	}
	if err := a.update(a.writing, func(j *store.SQLJob) { j.Writing = !a.Overwrite }); err != nil {
		return err
	}
	written, err := a.Table.Write(a.writing, a.Columns, a.Pages(a.writing), a.Overwrite)
	switch {
	case err == nil:
		return a.update(a.keeper.life, func(j *store.SQLJob) { j.Rows = written })
	case cacheop.Has(err, cacheop.Unknown):
		return err
	default: // nothing was written
		return cmp.Or(a.update(a.keeper.life, func(j *store.SQLJob) { j.Writing = false }), err)
	}
}

package jobs

import (
	"bytes"
	"context"
	"errors"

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
	if a.job().Batches == 0 {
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

var errEnough = errors.New("the table takes no more rows")

// fillTable runs a statement that reads no stream, as one write. A dismissal gives that time to end.
func (a *attempt) fillTable() error {
	if a.job().Writing {
		return errUncertain("it was cut short")
	}
	ctx := a.writing
	written, err := a.Table.Write(ctx, a.Columns, func(yield func([]byte, error) bool) {
		err := a.Rows(ctx, nil, func(page []byte) error {
			if err := a.noteWriting(ctx); err != nil {
				return err
			}
			if !yield(bytes.Clone(page), nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}, a.Overwrite)
	if err == nil {
		err = a.update(ctx, func(j *store.SQLJob) { j.Rows = written })
	}
	if outage(err) && a.job().Writing {
		return errUncertain(cause(err))
	}
	return err
}

// noteWriting goes before each page of an insert, to keep later attempts from repeating it.
func (a *attempt) noteWriting(ctx context.Context) error {
	if a.Overwrite || a.job().Writing {
		return nil
	}
	return a.update(ctx, func(j *store.SQLJob) { j.Writing = true })
}

func errUncertain(why string) error {
	return invalid("the job's rows may or may not have been inserted (%s); look at the target, as RESUME inserts them all again", why)
}

package jobs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/store"
)

const (
	// draftTime bounds the search for bad messages, so that a job with many still advances.
	draftTime = time.Second

	// calmAfter is how long a stream must be quiet for an outage to count as over.
	calmAfter = time.Second

	// maxRowBytes bounds the rows that are held at once, and so those of one message.
	maxRowBytes = 4 * batchBytes
)

// A follower is an attempt at a job that reads a stream.
type follower struct {
	*attempt
	inbox   *inbox
	waiting []connector.Message
}

// follow returns only with an error.
func (a *attempt) follow(ctx context.Context, position uint64) error {
	var reader sync.WaitGroup
	defer reader.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &follower{attempt: a, inbox: newInbox()}
	reader.Go(func() { f.inbox.fill(ctx, a.Stream.Follow(ctx, position, fetchMessages)) })
	for recovering := a.job().Error != ""; ; recovering = false {
		if err := f.await(ctx, recovering); err != nil {
			return err
		}
		d := f.newDraft(position)
		err := f.sift(ctx, d)
		if err == nil || d.Position != position {
			err = cmp.Or(f.send(d), err)
		}
		if position = d.Position; err != nil {
			return err
		}
	}
}

// await waits for messages. After an outage it soon does without, as an empty batch clears the job's error.
func (f *follower) await(ctx context.Context, recovering bool) (err error) {
	patience := ctx
	if recovering {
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeout(ctx, calmAfter)
		defer cancel()
	}
	if len(f.waiting) == 0 {
		f.waiting, err = f.inbox.take(patience)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// sift moves waiting messages into a draft, which is sound even after an error.
func (f *follower) sift(ctx context.Context, d *draft) error {
	for began := time.Now(); len(f.waiting) > 0 && d.bytes < batchBytes && time.Since(began) < draftTime; {
		messages := f.waiting[:min(f.window, len(f.waiting))]
		err := f.try(ctx, d, messages)
		if err != nil {
			f.window = max(1, len(messages)/2)
		}
		switch {
		case err == nil:
			f.window = min(2*f.window, batchRows)
		case !suspect(ctx, err):
			return err
		case len(messages) > 1:
			continue
		default:
			if err := f.judge(ctx, d, messages[0]); err != nil {
				return err
			}
		}
		d.Position, f.waiting = messages[len(messages)-1].Position, f.waiting[len(messages):]
	}
	return nil
}

// suspect reports whether an error may be the fault of a message.
func suspect(ctx context.Context, err error) bool {
	return lasting(ctx, err) && !cacheop.Has(err, cacheop.NoCache)
}

// judge deals with a message that has failed by itself. It is to blame only if the statement works
// without messages, and then fails on it again.
func (f *follower) judge(ctx context.Context, d *draft, m connector.Message) error {
	if err := f.try(ctx, d, nil); err != nil {
		return err
	}
	switch err := f.try(ctx, d, []connector.Message{m}); {
	case !suspect(ctx, err):
		return err
	case f.deadLetter == "":
		return fmt.Errorf("the message at position %d: %w", m.Position, err)
	default:
		f.addLetter(d, m, err)
		return nil
	}
}

func (f *follower) addLetter(d *draft, m connector.Message, why error) {
	l := newLetter(f.name, m, why, f.maxRecord)
	d.Letters, d.bytes = append(d.Letters, l), d.bytes+len(l.Data)+len(l.Error)
}

func undecoded(m connector.Message) bool { return m.Err != nil }

// try adds the effect of all of some messages to a draft, or of none.
func (f *follower) try(ctx context.Context, d *draft, messages []connector.Message) error {
	if i := slices.IndexFunc(messages, undecoded); i >= 0 && f.deadLetter == "" {
		return invalid("%v", messages[i].Err)
	}
	pages, err := f.evaluate(ctx, messages)
	if err != nil {
		return err
	}
	if f.Cache != nil {
		err = f.toCache(ctx, d, pages)
	} else {
		err = f.toTable(d, pages)
	}
	if err != nil {
		return err
	}
	for _, m := range messages {
		if undecoded(m) {
			f.addLetter(d, m, m.Err)
		}
	}
	return nil
}

func (f *follower) evaluate(ctx context.Context, messages []connector.Message) (pages [][]byte, err error) {
	given := []byte{}
	for _, m := range messages {
		if !undecoded(m) {
			given = append(given, m.Row...)
		}
	}
	size := 0
	err = f.Rows(ctx, given, func(page []byte) error {
		if size += len(page); size > maxRowBytes {
			return invalid("its rows are past the limit of %d MiB", maxRowBytes>>20)
		}
		pages = append(pages, bytes.Clone(page))
		return nil
	})
	return pages, err
}

func (f *follower) toCache(ctx context.Context, d *draft, pages [][]byte) error {
	writes, err := f.appendWrites(nil, pages...)
	if err != nil {
		return err
	}
	return f.admit(ctx, d, writes)
}

// toTable writes at once, since only the table knows which rows it refuses. It cannot be made to
// refuse a former runner, so the claim is proved just before.
func (f *follower) toTable(d *draft, pages [][]byte) error {
	if err := f.committing.Wait(); err != nil {
		return err
	}
	if err := f.update(f.writing, func(*store.SQLJob) {}); err != nil {
		return err
	}
	written, err := f.Table.Write(f.writing, f.Columns, codec.Blocks(pages...), f.Overwrite)
	if err == nil {
		d.Rows += written
	}
	return err
}

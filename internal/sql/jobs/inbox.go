package jobs

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"golang.org/x/sync/semaphore"

	"github.com/grid/grid/internal/sql/connector"
)

// fetchMessages is how many the stream is asked for at a time.
const fetchMessages = 2000

// leastWeight is that of a small message.
const leastWeight = batchBytes / batchRows

// An inbox reads up to one batch ahead. So batches are small while a job keeps up, and full when it is behind.
type inbox struct {
	room     *semaphore.Weighted
	arrivals chan []connector.Message
	err      error // why arrivals is closed
}

func newInbox() *inbox {
	return &inbox{room: semaphore.NewWeighted(batchBytes), arrivals: make(chan []connector.Message, batchBytes/leastWeight)}
}

// weight makes one bound of those on a batch's messages and on its bytes.
func weight(messages []connector.Message) (total int64) {
	for i := range messages {
		total += int64(max(len(messages[i].Row)+len(messages[i].Data), leastWeight))
	}
	return min(total, batchBytes)
}

// fill returns when the stream fails or the context ends.
func (in *inbox) fill(ctx context.Context, stream iter.Seq2[[]connector.Message, error]) {
	defer close(in.arrivals)
	for messages, err := range stream {
		if err == nil {
			err = in.room.Acquire(ctx, weight(messages))
		}
		if in.err = err; err != nil {
			return
		}
		if len(messages) > 0 {
			in.arrivals <- messages // whatever has room fits
		}
	}
	in.err = cmp.Or(context.Cause(ctx), errors.New("the stream has ended"))
}

// take waits for messages, and returns all that have arrived. If the context ends first, there are none.
func (in *inbox) take(ctx context.Context) (all []connector.Message, _ error) {
	select {
	case <-ctx.Done():
		return nil, nil
	case first, open := <-in.arrivals:
		if !open {
			return nil, in.err
		}
		all = first
	}
	taken := weight(all)
	for range len(in.arrivals) {
		more := <-in.arrivals
		all, taken = append(all, more...), taken+weight(more)
	}
	in.room.Release(taken)
	return all, nil
}

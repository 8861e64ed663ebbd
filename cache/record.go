package cache

import (
	"cmp"
	"context"
	"errors"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/fieldop"
	"github.com/grid/grid/internal/future"
)

// Get returns a record's value, or [ErrNotFound].
func (c *Cache[T]) Get(ctx context.Context, key any, opts ...Option) (T, error) {
	outcome := c.run(ctx, c.get(key, opts))
	return outcome.Value, outcome.Err
}

// GetRecord is [Cache.Get] with the key and header.
func (c *Cache[T]) GetRecord(ctx context.Context, key any, opts ...Option) (Record[T], error) {
	outcome := c.run(ctx, c.get(key, opts))
	return outcome.Record, outcome.Err
}

// Header returns a record's header without its value, or [ErrNotFound].
func (c *Cache[T]) Header(ctx context.Context, key any, opts ...Option) (Header, error) {
	return c.run(ctx, c.head(key, opts)).header()
}

// Exists reports whether there is a record.
func (c *Cache[T]) Exists(ctx context.Context, key any, opts ...Option) (bool, error) {
	outcome := c.run(ctx, c.head(key, opts))
	if errors.Is(outcome.Err, ErrNotFound) {
		return false, nil
	}
	return outcome.Existed, outcome.Err
}

// Put stores a record, in place of all that it had.
func (c *Cache[T]) Put(ctx context.Context, key any, value T, opts ...Option) (Header, error) {
	return c.run(ctx, c.put(key, value, opts)).header()
}

// Merge sets some of a record's fields, making the record if need be. Nil removes a field, and the
// record goes with its last one.
func (c *Cache[T]) Merge(ctx context.Context, key any, fields Fields, opts ...Option) (Header, error) {
	return c.run(ctx, c.merge(key, fields, opts)).header()
}

// Delete removes a record, and reports whether there was one.
func (c *Cache[T]) Delete(ctx context.Context, key any, opts ...Option) (bool, error) {
	outcome := c.run(ctx, c.action(cacheop.Delete, onWrite, key, opts))
	return outcome.Existed, outcome.Err
}

// Touch gives a record a new generation and TTL, or returns [ErrNotFound].
func (c *Cache[T]) Touch(ctx context.Context, key any, opts ...Option) (Header, error) {
	return c.run(ctx, c.touch(key, opts)).header()
}

// Operate applies operations to one record in order, all or nothing, and returns the result of each.
func (c *Cache[T]) Operate(ctx context.Context, key any, ops []Op, opts ...Option) ([]Result, error) {
	outcome := c.run(ctx, c.operate(key, ops, opts))
	return outcome.Results, outcome.Err
}

// A Future is a call that is under way. It has the methods Wait(ctx) (T, error), Done and Cancel.
// Calls that are under way together take effect in any order.
type Future[T any] = future.Future[T]

// GetAsync is [Cache.Get] without waiting.
func (c *Cache[T]) GetAsync(ctx context.Context, key any, opts ...Option) *Future[T] {
	a := c.get(key, opts)
	return future.Go(ctx, func(ctx context.Context) (T, error) {
		outcome := c.run(ctx, a)
		return outcome.Value, outcome.Err
	})
}

// PutAsync is [Cache.Put] without waiting. The value is copied before it returns.
// For other operations, see [Batch.Start].
func (c *Cache[T]) PutAsync(ctx context.Context, key any, value T, opts ...Option) *Future[Header] {
	a := c.put(key, value, opts)
	return future.Go(ctx, func(ctx context.Context) (Header, error) { return c.run(ctx, a).header() })
}

// An action is an operation that is ready to be sent, or the reason why it cannot be.
type action struct {
	options
	partition int
	err       error
}

func (c *Cache[T]) action(kind cacheop.Kind, use use, key any, opts []Option) *action {
	a := &action{}
	address, err := c.info.Address(key)
	a.op.Kind, a.op.Entry, a.partition = kind, address.Entry, address.Partition
	a.err = cmp.Or(err, a.take(use, opts))
	return a
}

func (c *Cache[T]) get(key any, opts []Option) *action {
	return c.action(cacheop.Get, onRead, key, opts).needing(cacheop.Present)
}

func (c *Cache[T]) head(key any, opts []Option) *action {
	return c.action(cacheop.Head, onRead, key, opts).needing(cacheop.Present)
}

func (c *Cache[T]) touch(key any, opts []Option) *action {
	return c.action(cacheop.Touch, onWrite, key, opts).needing(cacheop.Present)
}

func (c *Cache[T]) put(key any, value T, opts []Option) *action {
	return c.action(cacheop.Put, onWrite, key, opts).with(c.codec.Append(make([]byte, 0, 128), &value))
}

func (c *Cache[T]) merge(key any, fields Fields, opts []Option) *action {
	return c.action(cacheop.Merge, onWrite, key, opts).with(codec.Marshal(fields))
}

func (c *Cache[T]) operate(key any, ops []Op, opts []Option) *action {
	a := c.action(cacheop.Operate, onRead|onWrite, key, opts)
	a.op.Steps = make([]fieldop.Op, len(ops))
	for i, op := range ops {
		a.op.Steps[i], a.err = op.op, cmp.Or(a.err, op.err)
	}
	return a
}

func (a *action) needing(need cacheop.Need) *action {
	a.op.Need |= need
	return a
}

func (a *action) with(value []byte, err error) *action {
	a.op.Value, a.err = value, cmp.Or(a.err, err, cacheop.CheckValue(value))
	return a
}

// An Outcome is what one operation gave. Its header is the record's after the operation.
type Outcome[T any] struct {
	Record[T]          // has a Value after a get
	Existed   bool     // there was a record before
	Results   []Result // of Operate
	Err       error
}

func (o Outcome[T]) header() (Header, error) { return o.Header, o.Err }

func (c *Cache[T]) run(ctx context.Context, a *action) Outcome[T] {
	if a.err != nil {
		return Outcome[T]{Err: a.err}
	}
	request := cacheop.Request{Caches: c.refs, Partition: a.partition, Prefer: a.prefer, Ops: []cacheop.Op{a.op}}
	return c.outcome(ctx, &a.op, send(ctx, c.backend, request)[0], 0)
}

// send returns a response for each request, whatever happens.
func send(ctx context.Context, backend Backend, requests ...cacheop.Request) []cacheop.Response {
	reply, err := backend.Call(ctx, &cacheop.Call{Requests: requests})
	if err == nil {
		return reply.Responses
	}
	responses := make([]cacheop.Response, len(requests))
	for i := range requests {
		if responses[i].Failure = cacheop.AsFailure(err, cacheop.Unavailable); requests[i].Writes() {
			responses[i].Failure = cacheop.Failf(cacheop.Unknown, "the write may or may not have taken effect: %v", err)
		}
	}
	return responses
}

// outcome interprets the ith result of a response.
func (c *Cache[T]) outcome(ctx context.Context, op *cacheop.Op, response cacheop.Response, i int) (o Outcome[T]) {
	o.Key = c.info.AppendKey(nil, op.Entry)
	if response.Failure != nil {
		o.Err = c.blame(op.Entry, response.Failure.WithCause(ctx))
		return o
	}
	result := &response.Results[i]
	o.Header, o.Existed = headerOf(result.Generation, result.Expires), result.Existed
	for _, raw := range result.Steps {
		o.Results = append(o.Results, Result{raw})
	}
	if result.Failure != nil {
		o.Err = c.blame(op.Entry, result.Failure)
	} else if op.Kind == cacheop.Get {
		// The copy keeps a small value from holding on to the whole message that brought it.
		o.Err = c.decode(op.Entry, append([]byte(nil), result.Value...), &o.Value)
	}
	return o
}

package cache

import (
	"cmp"
	"context"
	"errors"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/future"
	"github.com/grid/grid/internal/limit"
)

// requestBytes is about the most that one request should carry.
const requestBytes = 512 << 10

// A Batch is operations on many records that travel together. Those on one record take effect in
// order. Each succeeds or fails by itself; for all or nothing, see [Transact].
// Its methods are those of [Cache], and copy their arguments.
type Batch[T any] struct {
	cache   *Cache[T]
	actions []*action
	err     error
}

// Batch returns an empty batch.
func (c *Cache[T]) Batch() *Batch[T] { return &Batch[T]{cache: c} }

// Get adds a read of a record, or with [Select] of some of its fields.
func (b *Batch[T]) Get(key any, opts ...Option) { b.add(b.cache.get(key, opts)) }

// Header adds a read of a record's header.
func (b *Batch[T]) Header(key any, opts ...Option) { b.add(b.cache.head(key, opts)) }

// Put adds a [Cache.Put].
func (b *Batch[T]) Put(key any, value T, opts ...Option) { b.add(b.cache.put(key, value, opts)) }

// Merge adds a [Cache.Merge].
func (b *Batch[T]) Merge(key any, fields Fields, opts ...Option) {
	b.add(b.cache.merge(key, fields, opts))
}

// Delete adds a [Cache.Delete].
func (b *Batch[T]) Delete(key any, opts ...Option) {
	b.add(b.cache.action(cacheop.Delete, onWrite, key, opts))
}

// Touch adds a [Cache.Touch].
func (b *Batch[T]) Touch(key any, opts ...Option) { b.add(b.cache.touch(key, opts)) }

// Operate adds a [Cache.Operate].
func (b *Batch[T]) Operate(key any, ops []Op, opts ...Option) { b.add(b.cache.operate(key, ops, opts)) }

func (b *Batch[T]) add(a *action) { b.actions, b.err = append(b.actions, a), cmp.Or(b.err, a.err) }

// Err returns what is wrong with the first malformed operation, if there is one.
func (b *Batch[T]) Err() error { return b.err }

// Start is [Batch.Run] without waiting.
func (b *Batch[T]) Start(ctx context.Context) *Future[[]Outcome[T]] {
	copied := *b
	return future.Go(ctx, copied.Run)
}

// Run returns an outcome for each operation, in order. Its error is the first of theirs, leaving
// aside reads that found no record. If an operation is malformed, none is sent.
func (b *Batch[T]) Run(ctx context.Context) ([]Outcome[T], error) {
	if b.err != nil {
		return nil, b.err
	}
	lines := map[int][]int{} // by partition, the actions that have not been sent
	for i, a := range b.actions {
		lines[a.partition] = append(lines[a.partition], i)
	}
	outcomes := make([]Outcome[T], len(b.actions))
	for len(lines) > 0 {
		b.round(ctx, lines, outcomes)
	}
	for i, o := range outcomes {
		if o.Err != nil && (b.actions[i].op.Writes() || !errors.Is(o.Err, ErrNotFound)) {
			return outcomes, o.Err
		}
	}
	return outcomes, nil
}

// round sends one request to each partition.
func (b *Batch[T]) round(ctx context.Context, lines map[int][]int, outcomes []Outcome[T]) {
	var requests []cacheop.Request
	var sent [][]int
	for partition, line := range lines {
		p := parcel{Request: cacheop.Request{Caches: b.cache.refs, Partition: partition, Prefer: b.actions[line[0]].prefer}}
		for _, i := range line {
			if p.full() || b.actions[i].prefer != p.Prefer {
				break
			}
			p.add(&b.actions[i].op)
		}
		requests, sent = append(requests, p.Request), append(sent, line[:len(p.Ops)])
		if lines[partition] = line[len(p.Ops):]; len(lines[partition]) == 0 {
			delete(lines, partition)
		}
	}
	for r, response := range send(ctx, b.cache.backend, requests...) {
		for at, i := range sent[r] {
			outcomes[i] = b.cache.outcome(ctx, &b.actions[i].op, response, at)
		}
	}
}

// A parcel is a request that is being filled.
type parcel struct {
	cacheop.Request
	bytes int
}

func (p *parcel) add(op *cacheop.Op) {
	p.Ops, p.bytes = append(p.Ops, *op), p.bytes+len(op.Entry)+len(op.Value)
}

func (p *parcel) full() bool { return len(p.Ops) >= limit.Writes || p.bytes >= requestBytes }

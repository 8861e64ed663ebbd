package cache

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/wait"
)

const (
	// receiptTTL outlasts the resending of a commit whose answer was lost.
	receiptTTL = 2 * time.Minute

	maxBackoff = 50 * time.Millisecond
)

// Transact runs f as a serializable transaction over the records that have an affinity key, in c
// and the other caches of its namespace. Within f, use a cache through [Cache.In].
//
// Nothing is written until f has returned nil. If a record that f has used changes before that,
// f runs again, so it should have no other effects.
//
// A job's transaction takes effect exactly once, even if the job runs again: Transact then returns
// what f returned when it committed. For that, each attempt must start its transactions on one
// affinity key in the same order.
func Transact[T, R any](ctx context.Context, c *Cache[T], affinityKey any, f func(tx *Tx) (R, error)) (result R, err error) {
	group, err := c.info.Group(affinityKey)
	if err != nil {
		return result, err
	}
	receipt, err := newReceipt(ctx, c.backend, c.info.Namespace.Name+"."+group.Entry)
	if err != nil {
		return result, err
	}
	for backoff := 100 * time.Microsecond; ; backoff = min(2*backoff, maxBackoff) {
		tx := newTx(c.backend, c.info, group)
		result, failure := f(tx)
		if receipt.Value = nil; failure == nil {
			receipt.Value, failure = encodeResult(result)
		}
		// A failure is checked too: it may come from records that never were so together.
		switch response := tx.commit(ctx, receipt); {
		case response.Earlier != nil:
			earlier, err := codec.Unmarshal[[1]R](response.Earlier)
			return earlier[0], err
		case response.Failure == nil:
			return result, failure
		case response.Failure.Code != cacheop.Conflict && failure != nil:
			return result, failure
		case response.Failure.Code != cacheop.Conflict:
			return result, fmt.Errorf("commit to cache %s: %w", c.info.Name, response.Failure.WithCause(ctx))
		}
		if err := wait.For(ctx, rand.N(backoff)); err != nil {
			return result, err
		}
	}
}

// encodeResult wraps a result, which may be nil, so that it can be stored as a record.
func encodeResult[R any](result R) (codec.Raw, error) {
	value, err := codec.Marshal([1]R{result})
	if err == nil && len(value) > limit.Record {
		err = fmt.Errorf("it takes more than the limit of %d MiB", limit.Record>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("the transaction's result: %w", err)
	}
	return value, nil
}

func newReceipt(ctx context.Context, backend Backend, group string) (receipt cacheop.Receipt, err error) {
	switch b := backend.(type) {
	case *Tx:
		return receipt, errors.New("a transaction cannot begin within another")
	case cacheop.Repeater:
		receipt.ID, receipt.TTL, err = b.Receipt(ctx, group)
		return receipt, err
	}
	return cacheop.Receipt{ID: ident.New(), TTL: receiptTTL}, nil
}

// In returns the cache as a transaction sees it. Its operations on records take part in the
// transaction, and see its writes; it cannot scan or watch. A record's generation is zero after a
// write, since only the commit gives it one.
func (c *Cache[T]) In(tx *Tx) *Cache[T] {
	within := *c
	within.backend = tx
	tx.join(c.info)
	return &within
}

// A Slot is one record for [Update] to read and change.
type Slot[T any] struct {
	Record[T] // its Value is the zero value if there is no record
	Exists    bool

	change func(context.Context, *Cache[T]) error
}

// Set stores a value when the function returns nil.
func (s *Slot[T]) Set(value T, opts ...Option) {
	s.Value, s.Exists = value, true
	s.change = func(ctx context.Context, c *Cache[T]) error {
		_, err := c.Put(ctx, s.Key, value, opts...)
		return err
	}
}

// Delete removes the record when the function returns nil.
func (s *Slot[T]) Delete() {
	s.Exists = false
	s.change = func(ctx context.Context, c *Cache[T]) error {
		_, err := c.Delete(ctx, s.Key)
		return err
	}
}

// Update has f read and change one record atomically. It is a transaction, as for [Transact].
func Update[T, R any](ctx context.Context, c *Cache[T], key any, f func(*Slot[T]) (R, error)) (R, error) {
	return Transact(ctx, c, key, func(tx *Tx) (result R, err error) {
		within := c.In(tx)
		record, err := within.GetRecord(ctx, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return result, err
		}
		slot := &Slot[T]{Record: record, Exists: err == nil}
		if result, err = f(slot); err != nil || slot.change == nil {
			return result, err
		}
		return result, slot.change(ctx, within)
	})
}

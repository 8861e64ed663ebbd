package cache

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/grid/grid/internal/cacheop"
)

// keySlab is how many parts of scanned keys are allocated at once.
const keySlab = 256

var errStopped = errors.New("the reader has stopped")

// Scan yields the cache's records in no particular order; an error is the last thing yielded.
//
// Each partition is read in a state that it really had, with every write acknowledged before the
// scan began, and never half a transaction. There is no snapshot across partitions.
// Within a job, a partition of which the node has a copy is read straight from its files.
func (c *Cache[T]) Scan(ctx context.Context, opts ...Option) iter.Seq2[Record[T], error] {
	return c.scanning(ctx, opts, func(o *options, read func(cacheop.Scan) error) error {
		return c.eachPartition(ctx, o, read)
	})
}

// Group yields the records that have an affinity key, as [Cache.Scan] does, at a cost in proportion
// to their number.
func (c *Cache[T]) Group(ctx context.Context, affinityKey any, opts ...Option) iter.Seq2[Record[T], error] {
	return c.scanning(ctx, opts, func(o *options, read func(cacheop.Scan) error) error {
		group, err := c.info.Group(affinityKey)
		if err != nil || (o.partitions != nil && !slices.Contains(o.partitions, group.Partition)) {
			return err
		}
		return read(cacheop.Scan{Cache: c.refs[0], Partition: group.Partition, Group: group.Entry})
	})
}

// Size counts the cache's records. Those that have expired in the last few seconds may be included.
func (c *Cache[T]) Size(ctx context.Context) (total Size, err error) {
	err = c.eachPartition(ctx, &options{}, func(scan cacheop.Scan) error {
		scan.Measure = true
		reply, err := c.backend.Call(ctx, &cacheop.Call{Scan: &scan})
		total.Records, total.Bytes = total.Records+reply.Size.Records, total.Bytes+reply.Size.Bytes
		return err
	})
	return total, err
}

// eachPartition reads the chosen partitions of one content, so that a cache which is replaced
// meanwhile does not show some old records and some new.
func (c *Cache[T]) eachPartition(ctx context.Context, o *options, read func(cacheop.Scan) error) error {
	partitions := slices.Compact(slices.Sorted(slices.Values(o.partitions)))
	if len(partitions) == 1 {
		return read(cacheop.Scan{Cache: c.refs[0], Partition: partitions[0]})
	}
	reply, err := c.backend.Call(ctx, &cacheop.Call{Locate: &cacheop.Locate{Cache: c.refs[0], Partitions: partitions, Prefer: o.prefer}})
	for _, location := range reply.Locations {
		if err == nil {
			err = read(cacheop.Scan{Cache: reply.Caches[0].Pinned(), Partition: location.Partition})
		}
	}
	return err
}

// scanning yields the records of each scan that plan reads.
func (c *Cache[T]) scanning(ctx context.Context, opts []Option, plan func(*options, func(cacheop.Scan) error) error) iter.Seq2[Record[T], error] {
	return func(yield func(Record[T], error) bool) {
		var o options
		err := o.take(onScan, opts)
		if err == nil {
			err = plan(&o, func(scan cacheop.Scan) error {
				scan.Prefer, scan.Filter, scan.Fields = o.prefer, o.filter, o.op.Fields
				return c.read(ctx, scan, yield)
			})
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Record[T]{}, err)
		}
	}
}

func (c *Cache[T]) read(ctx context.Context, scan cacheop.Scan, yield func(Record[T], error) bool) error {
	var record Record[T]
	var stored cacheop.State
	var keys Key
	for page, err := range scan.Pages(ctx, c.backend) {
		if err != nil {
			return err
		}
		for page.Next(&stored) {
			if err := c.decode(stored.Key, stored.Value, &record.Value); err != nil {
				return err
			}
			if keys = keys[len(keys):]; cap(keys) <= len(c.info.Key) {
				keys = make(Key, 0, keySlab)
			}
			keys = c.info.AppendKey(keys, stored.Key)
			record.Key, record.Header = slices.Clip(keys), headerOf(stored.Generation, stored.Expires)
			if !yield(record, nil) {
				return errStopped
			}
		}
		if err := page.Err(); err != nil {
			return err
		}
	}
	return nil
}

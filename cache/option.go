package cache

import (
	"cmp"
	"fmt"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/fieldop"
	"github.com/grid/grid/internal/sqlclient"
)

// An Option changes one read, write, scan or SQL statement. One that does not apply there is an error.
type Option struct {
	name  string
	uses  use
	apply func(*options) error
}

// A use is a set of the kinds of call.
type use uint8

const (
	onRead use = 1 << iota
	onWrite
	onScan
	onQuery
)

type options struct {
	op         cacheop.Op
	prefer     string
	filter     fieldop.Filter
	partitions []int
	query      cacheop.Query
}

func (o *options) take(kind use, opts []Option) error {
	for _, opt := range opts {
		if opt.uses&kind == 0 {
			return fmt.Errorf("the option %s does not apply to this call", opt.name)
		}
		if err := opt.apply(o); err != nil {
			return err
		}
	}
	return nil
}

func option(name string, uses use, apply func(*options)) Option {
	return Option{name, uses, func(o *options) error { apply(o); return nil }}
}

// TTL makes a written record expire after a while. Without an option for that, each write gives the
// record the namespace's TTL anew.
func TTL(d time.Duration) Option {
	return Option{"TTL", onWrite, func(o *options) error {
		if o.op.TTL = d; d <= 0 {
			return fmt.Errorf("a TTL must be positive, not %v", d)
		}
		return nil
	}}
}

// ExpireAt makes a written record expire at a time, by the clock of its owner.
func ExpireAt(t time.Time) Option {
	return option("ExpireAt", onWrite, func(o *options) { o.op.Expires = max(t.UnixMilli(), 1) })
}

// NeverExpire makes a written record last, whatever the namespace's TTL.
func NeverExpire() Option {
	return option("NeverExpire", onWrite, func(o *options) { o.op.TTL = cacheop.Never })
}

// KeepTTL leaves a written record's expiry as it is.
func KeepTTL() Option {
	return option("KeepTTL", onWrite, func(o *options) { o.op.TTL = cacheop.Keep })
}

// IfExists makes a write fail with [ErrNotFound] if there is no record.
func IfExists() Option {
	return option("IfExists", onWrite, func(o *options) { o.op.Need |= cacheop.Present })
}

// IfAbsent makes a write fail with [ErrExists] if there is a record.
func IfAbsent() Option {
	return option("IfAbsent", onWrite, func(o *options) { o.op.Need |= cacheop.Absent })
}

// IfGeneration makes a write fail with [ErrConflict] unless the record has this generation.
// Zero means that there is no record.
func IfGeneration(generation uint64) Option {
	return option("IfGeneration", onWrite, func(o *options) { o.op.Equal = &generation })
}

// IfGenerationBelow makes a write fail with [ErrConflict] unless this generation is greater than the record's.
func IfGenerationBelow(generation uint64) Option {
	return option("IfGenerationBelow", onWrite, func(o *options) { o.op.Below = &generation })
}

// Select reads only the named fields of each record.
func Select(fields ...string) Option {
	return option("Select", onRead|onScan, func(o *options) { o.op.Fields = append(o.op.Fields, fields...) })
}

// Prefer says which copies, and for a scan or query which partitions, to read. The preference is as for
// [affinity.ParsePreference]. Every copy is brought up to date before it is read.
func Prefer(preference string) Option {
	return option("Prefer", onRead|onScan|onQuery, func(o *options) { o.prefer = preference })
}

// Where scans only the records that pass a filter, which runs where they are.
func Where(filter Filter) Option {
	return Option{"Where", onScan, func(o *options) error {
		if o.filter.Empty() {
			o.filter = filter.filter
		} else {
			o.filter = fieldop.And(o.filter, filter.filter)
		}
		return cmp.Or(filter.err, o.filter.Validate())
	}}
}

// InPartition scans only one partition; several such options add up.
func InPartition(partition int) Option {
	return option("InPartition", onScan, func(o *options) { o.partitions = append(o.partitions, partition) })
}

// Named gives a value to a SQL statement's parameter $name.
func Named(name string, value any) Option {
	return Option{"Named", onQuery, func(o *options) error { return sqlclient.Bind(&o.query, name, value) }}
}

// Local makes a SQL statement read only the partitions that one node owns: in a job its own, and
// in a client the one that it is connected to.
func Local() Option {
	return option("Local", onQuery, func(o *options) { o.query.Local = true })
}

// Timeout stops a SQL statement whose last row has not been read after a while. So does the
// context's deadline. With neither, a statement has ten minutes.
func Timeout(d time.Duration) Option {
	return Option{"Timeout", onQuery, func(o *options) error {
		if o.query.Timeout = d; d <= 0 {
			return fmt.Errorf("a timeout must be positive, not %v", d)
		}
		return nil
	}}
}

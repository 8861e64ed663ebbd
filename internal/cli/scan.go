package cli

import (
	"context"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/remote"
)

type scanOptions struct {
	where   choice
	fields  []string
	group   cache.Key
	prefer  string
	printer printer
}

func (g *globals) cacheScanCommand() *cobra.Command {
	o := &scanOptions{}
	cmd := &cobra.Command{
		Use:   "scan NAME",
		Short: "Print a cache's records, in no particular order",
		Example: "  gridctl cache scan person --where 'salary>1000' --where 'salary<4000' --fields name\n" +
			"  gridctl cache scan person --where \"salary > 1000 AND name LIKE 'A%'\" --output person.jsonl",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error { return o.printer.check() },
		RunE:    g.connected(o.run),
	}
	flags := cmd.Flags()
	flags.Func("where", "only records that pass a `condition`: a comparison such as salary>=1000, or any in SQL (repeatable)", o.where.add)
	fieldsFlag(flags, &o.fields, "fields", "print only these `fields`")
	flags.StringArrayVar((*[]string)(&o.group), "affinity", nil, "only records with this affinity `key`")
	preferFlag(flags, &o.prefer)
	o.printer.fileFlag(flags)
	o.printer.formatFlags(flags)
	return cmd
}

func (o *scanOptions) run(ctx context.Context, conn *remote.Conn, args []string) error {
	c, err := openCache(ctx, conn, args[0])
	if err != nil {
		return err
	}
	records, err := o.records(ctx, conn, c)
	if err != nil {
		return err
	}
	return o.printer.stream(func(yield func(recordRow, error) bool) {
		for record, err := range records {
			if !yield(newRecordRow(record), err) {
				return
			}
		}
	})
}

type rawRecords = iter.Seq2[cache.Record[codec.Raw], error]

func (o *scanOptions) records(ctx context.Context, conn *remote.Conn, c *rawCache) (rawRecords, error) {
	switch opts := append(o.where.opts, cache.Prefer(o.prefer), cache.Select(o.fields...)); {
	case o.where.conditions != nil:
		inGroup, err := o.groupTest(ctx, conn, c)
		return o.sift(c.Query(ctx, strings.Join(o.where.conditions, " AND "), cache.Prefer(o.prefer)), inGroup), err
	case o.group != nil:
		return c.Group(ctx, o.group, opts...), nil
	default:
		return c.Scan(ctx, opts...), nil
	}
}

func (o *scanOptions) groupTest(ctx context.Context, conn *remote.Conn, c *rawCache) (func(cache.Key) bool, error) {
	if o.group == nil {
		return func(cache.Key) bool { return true }, nil
	}
	info, err := cacheop.Open(ctx, conn.Router, c.Name())
	if err != nil {
		return nil, err
	}
	wanted, err := info.Group(o.group)
	return func(key cache.Key) bool {
		group, _ := info.Group(key) // a stored key has one
		return group == wanted
	}, err
}

// sift does to the records of a query what the other flags have a scan do.
func (o *scanOptions) sift(records rawRecords, inGroup func(cache.Key) bool) rawRecords {
	return func(yield func(cache.Record[codec.Raw], error) bool) {
		for record, err := range records {
			if err == nil {
				if !inGroup(record.Key) || !o.where.comparisons.Match(record.Value) {
					continue
				}
				record.Value, err = cacheop.Select(nil, record.Value, o.fields)
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

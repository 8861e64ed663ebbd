package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/remote"
)

type scanOptions struct {
	opts    []cache.Option
	fields  []string
	group   cache.Key
	prefer  string
	printer printer
}

func (g *globals) cacheScanCommand() *cobra.Command {
	o := &scanOptions{}
	cmd := &cobra.Command{
		Use:     "scan NAME",
		Short:   "Print a cache's records, in no particular order",
		Example: "  gridctl cache scan person --where 'salary>1000' --where 'salary<4000' --fields name\n  gridctl cache scan person --output person.jsonl",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error { return o.printer.check() },
		RunE:    g.connected(o.run),
	}
	flags := cmd.Flags()
	flags.Func("where", "only records that pass a `comparison` such as salary>=1000 (repeatable)", func(text string) error {
		filter, err := cache.ParseFilter(text)
		o.opts = append(o.opts, cache.Where(filter))
		return err
	})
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
	opts := append(o.opts, cache.Prefer(o.prefer), cache.Select(o.fields...))
	records := c.Scan(ctx, opts...)
	if o.group != nil {
		records = c.Group(ctx, o.group, opts...)
	}
	return o.printer.stream(func(yield func(recordRow, error) bool) {
		for record, err := range records {
			if !yield(newRecordRow(record), err) {
				return
			}
		}
	})
}

func (g *globals) cacheWatchCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:     "watch NAME",
		Short:   "Print a cache's changes as JSON Lines, until Ctrl-C",
		Example: "  gridctl cache watch person",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			c, err := openCache(ctx, conn, args[0])
			if err == nil {
				err = watch(ctx, c, limit)
			}
			if errors.Is(err, errInterrupted) {
				return nil
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 0, "stop after this many changes")
	return cmd
}

func watch(ctx context.Context, c *rawCache, limit int) error {
	watcher, err := c.Watch(ctx)
	if err != nil {
		return err
	}
	defer watcher.Close()
	fmt.Fprintln(os.Stderr, "watching", printable(c.Name()))
	for change, err := range watcher.Changes() {
		if err != nil {
			return err
		}
		row := newRecordRow(change.Record)
		if change.Deleted {
			row.Deleted = &change.Deleted
		}
		if err := printLine(row); err != nil {
			return err
		}
		if limit--; limit == 0 {
			break
		}
	}
	return nil
}

func printLine(row recordRow) error {
	data, err := codec.Marshal(row)
	if err == nil {
		data, _, err = codec.AppendJSON(nil, data)
	}
	if err == nil {
		_, err = os.Stdout.Write(append(data, '\n'))
	}
	return err
}

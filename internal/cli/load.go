package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/load"
	"github.com/grid/grid/internal/remote"
)

type loadOptions struct {
	input     remote.Input
	key, text []string
	ttl       string
	printer   printer
}

func (g *globals) cacheLoadCommand() *cobra.Command {
	o := &loadOptions{}
	cmd := &cobra.Command{
		Use:     "load NAME FILE...",
		Short:   "Put the rows of CSV, TSV, JSON Lines, JSON or Parquet files; nothing is loaded if a row is bad",
		Example: "  gridctl cache load company companies.csv --key id",
		Args:    cobra.MinimumNArgs(2),
		PreRunE: func(*cobra.Command, []string) error {
			_, err := ttlOptions(o.ttl)
			return usage(errors.Join(err, o.input.Options.Validate()))
		},
		RunE: g.connected(o.run),
	}
	flags := cmd.Flags()
	fieldsFlag(flags, &o.key, "key", "`fields` that make the key (by default the cache's)")
	fieldsFlag(flags, &o.text, "text", "CSV `columns` that stay text whatever they look like")
	flags.StringVar(&o.ttl, "ttl", "", "`duration`, never or keep (by default the namespace's)")
	inputFlags(flags, &o.input)
	o.printer.formatFlags(flags)
	return cmd
}

func (o *loadOptions) run(ctx context.Context, conn *remote.Conn, args []string) error {
	name := cacheName(args[0])
	shape, err := o.shape(ctx, conn, name)
	if err != nil {
		return err
	}
	bar := newProgress()
	defer bar.clear()
	bar.watchInput(ctx, &o.input)
	records, err := load.Read(ctx, load.Options{
		Sources: args[1:], Stdin: o.input.Stdin, Input: o.input.Options, Key: o.key, Text: o.text,
		Check: shape.check, Notice: o.input.Notice,
		Progress: func(bytes int64) { bar.show("checking", bytes, -1, inBytes) },
	})
	if err != nil {
		return err
	}
	defer records.Close() //nolint:errcheck // temporary

	key := records.KeyFields()
	if len(key) == 0 {
		key = shape.Key
	}
	c, err := createCache(ctx, conn, name, key)
	if err != nil {
		return err
	}
	loaded, err := o.store(ctx, c, records, bar)
	if bar.clear(); err != nil {
		return fmt.Errorf("%w; some rows may be stored, and loading again is safe", err)
	}
	if expired := records.Len() - loaded; expired > 0 {
		fmt.Fprintln(os.Stderr, expired, "records have expired since they were exported, and are left out")
	}
	return printValue(&o.printer, map[string]int{"loaded": loaded})
}

// A keyShape is the key of a cache, or of one that will be made to fit the first row.
type keyShape struct {
	cacheop.Info
	settled bool
}

func (o *loadOptions) shape(ctx context.Context, conn *remote.Conn, name string) (*keyShape, error) {
	info, err := cacheop.Open(ctx, conn.Router, name)
	switch {
	case errors.Is(err, cache.ErrNoCache):
		return &keyShape{Info: cacheop.Info{Name: name, Config: cache.Config{Key: o.key, Replicated: true}}, settled: o.key != nil}, nil
	case err != nil:
		return nil, err
	case o.key == nil:
		o.key = info.Key
	case len(info.Key) > 0 && !slices.EqualFunc(o.key, info.Key, strings.EqualFold) && !slices.Equal(info.Key, numberedParts(len(o.key))):
		return nil, fmt.Errorf("the key of cache %s is %s; leave out --key, or load another cache", name, strings.Join(info.Key, ","))
	}
	return &keyShape{*info, true}, nil
}

func (s *keyShape) check(key []string, value []byte) error {
	if !s.settled {
		s.Key, s.settled = numberedParts(len(key)), true
	}
	_, err := s.Address(cache.Key(key))
	return errors.Join(err, cacheop.CheckValue(value))
}

func (o *loadOptions) store(ctx context.Context, c *rawCache, records *load.Records, bar *progress) (loaded int, err error) {
	ttl, _ := ttlOptions(o.ttl) // it has been checked
	loader := c.Loader(ctx)
	defer func() { err = cmp.Or(loader.Close(), err) }()
	for record, err := range records.All() {
		opts := ttl
		if left := time.Until(record.Expires); !record.Expires.IsZero() && o.ttl == "" {
			if opts = []cache.Option{cache.ExpireAt(record.Expires)}; left <= 0 {
				continue
			}
		}
		if err == nil {
			err = loader.Put(cache.Key(record.Key), record.Value, opts...)
		}
		if err != nil {
			return loaded, err
		}
		if loaded++; loaded%1000 == 0 {
			bar.show("storing", int64(loaded), int64(records.Len()), humanize.Comma)
		}
	}
	return loaded, nil
}

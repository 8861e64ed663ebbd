package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/terminal"
)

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
				err = whileRead(ctx, func(ctx context.Context) error { return watch(ctx, c, limit) })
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
		err = printExact(terminal.JSON, append(data, '\n'))
	}
	return err
}

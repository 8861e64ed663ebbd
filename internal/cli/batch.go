package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/remote"
)

func (g *globals) cacheBatchCommand() *cobra.Command {
	var p printer
	var atomic bool
	var actions []*action
	cmd := &cobra.Command{
		Use:   "batch NAME [FILE]",
		Short: "Run operations on many records, given as JSON Lines in a file or on standard input",
		Long: `Run operations on many records, given as JSON Lines in a file or on standard input.

Each line has "op" (get, header, put, merge, delete, touch or operate) and "key". It may have
"value", "cache" in place of NAME, and the single commands' flags, such as "ttl" or "if_absent".`,
		Example: `  gridctl cache batch account --atomic <<'END'
  {"op":"operate","key":["bank","ann"],"value":{"op":"add","field":"balance","value":-5},"if_exists":true}
  {"op":"operate","key":["bank","bob"],"value":{"op":"add","field":"balance","value":5},"if_exists":true}
  END`,
		Args: cobra.RangeArgs(1, 2),
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			actions, err = readActions(cmd.Context(), cacheName(args[0]), append(args, input.Stdin)[1])
			return err
		},
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, _ []string) error {
			rows, err := runActions(ctx, conn, actions, atomic)
			if rows == nil && err != nil {
				return err
			}
			return cmp.Or(p.data(output.Of(rows), false), err)
		}),
	}
	cmd.Flags().BoolVar(&atomic, "atomic", false, "run them as one transaction; the records must share an affinity key")
	p.formatFlags(cmd.Flags())
	return cmd
}

func readActions(ctx context.Context, defaultCache, file string) (actions []*action, err error) {
	text, err := readText(ctx, file)
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		a, err := codec.FromJSON[action]([]byte(line))
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		a.Cache = cmp.Or(a.Cache, defaultCache)
		actions = append(actions, &a)
	}
	return actions, err
}

func runActions(ctx context.Context, conn *remote.Conn, actions []*action, atomic bool) (rows []recordRow, err error) {
	caches := map[string]*rawCache{}
	for _, a := range actions {
		if caches[a.Cache] == nil {
			if caches[a.Cache], err = openCache(ctx, conn, a.Cache); err != nil {
				return nil, err
			}
		}
	}
	if !atomic || len(actions) == 0 {
		return runBatches(ctx, actions, func(name string) *rawCache { return caches[name] })
	}
	rows, err = cache.Transact(ctx, caches[actions[0].Cache], actions[0].Key, func(tx *cache.Tx) ([]recordRow, error) {
		return runBatches(ctx, actions, func(name string) *rawCache { return caches[name].In(tx) })
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// runBatches makes a batch for each cache. It returns no rows if an action is malformed.
func runBatches(ctx context.Context, actions []*action, open func(string) *rawCache) (rows []recordRow, failure error) {
	batches, members := map[string]*cache.Batch[codec.Raw]{}, map[string][]int{}
	for i, a := range actions {
		if batches[a.Cache] == nil {
			batches[a.Cache] = open(a.Cache).Batch()
		}
		if err := errors.Join(a.addTo(batches[a.Cache]), batches[a.Cache].Err()); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i+1, err)
		}
		members[a.Cache] = append(members[a.Cache], i)
	}
	rows = make([]recordRow, len(actions))
	for name, b := range batches {
		outcomes, err := b.Run(ctx)
		for at, i := range members[name] {
			rows[i] = actions[i].row(outcomes[at])
		}
		failure = cmp.Or(failure, err)
	}
	return rows, failure
}

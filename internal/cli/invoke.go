package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/job"
)

func (g *globals) cacheInvokeCommand() *cobra.Command {
	var p printer
	var arg protocol.Arg
	var env []string
	policy := protocol.Policy{Retries: protocol.DefaultRetries}
	cmd := &cobra.Command{
		Use:     "invoke NAME KEY... PLUGIN TASK",
		Short:   "Run a plugin's record function on a record's owner, and print its result",
		Example: "  gridctl cache invoke account main ann ./tasks deposit --arg 100",
		Args:    cobra.MinimumNArgs(4),
		PreRunE: func(*cobra.Command, []string) (err error) {
			policy.Env, err = parseEnv(env)
			return err
		},
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			last := len(args) - 2
			in := protocol.Invocation{Cache: cacheName(args[0]), Key: args[1:last], Arg: arg}
			result, err := invoke(ctx, conn, in, args[last], args[last+1], policy)
			if err != nil {
				return err
			}
			return printValue(&p, result)
		}),
	}
	argFlag(cmd.Flags(), &arg)
	envFlag(cmd.Flags(), &env)
	p.formatFlags(cmd.Flags())
	return cmd
}

func invoke(ctx context.Context, conn *remote.Conn, in protocol.Invocation, plugin, task string, policy protocol.Policy) (result codec.Raw, err error) {
	target := remote.Target{Task: task, Kind: protocol.KindRecord, Policy: policy}
	if target.Plugin, err = conn.Resolve(ctx, plugin); err != nil {
		return nil, err
	}
	arg, err := codec.Marshal(in)
	if err != nil {
		return nil, err
	}
	jobs := protocol.JobList{Args: []codec.Raw{arg}, Placements: []job.Placement{job.Near(in.Cache, in.Key, arg).Placement}}
	err = conn.Call(ctx, &target, jobs, func(_ int, raw codec.Raw) error { result = raw; return nil })
	return result, err
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/job"
)

// commandOptions are the flags that describe a run, which submit and schedules share.
type commandOptions struct {
	command     cron.Command
	arg         protocol.Arg
	argFile     string
	left, right []string
	env         []string
	mode        string
	near        job.Data
	printer     printer
}

func (o *commandOptions) declare(flags *pflag.FlagSet) {
	c := &o.command
	argFlag(flags, &o.arg)
	flags.StringVar(&o.argFile, "arg-file", "", "`file` that holds the argument, or -")
	flags.StringArrayVarP(&c.Inputs, "input", "i", nil, "`source` of records: a file, folder, glob, -, dataset:NAME or cache:NAME (repeatable)")
	flags.StringArrayVar(&o.left, "left", nil, "`source` of a join's first input (repeatable)")
	flags.StringArrayVar(&o.right, "right", nil, "`source` of a join's second input (repeatable)")
	flags.Int64Var(&c.Policy.MaxBad, "max-bad-records", 0, "pass over up to this many records that cannot be read or mapped")
	flags.StringVarP(&c.Output, "output", "o", "", "`sink`: a file, whose extension picks the format, dataset:NAME or cache:NAME")
	flags.StringVar(&o.mode, "output-mode", "replace", "`replace|merge` the records of a cache")
	flags.StringVar(&o.near.Cache, "near", "", "run a task.Func on the owner of --key in this `cache`")
	flags.StringArrayVar((*[]string)(&o.near.Key), "key", nil, "affinity `key` for --near (repeat it for each part)")
	preferFlag(flags, &c.Policy.Prefer)
	envFlag(flags, &o.env)
	labelFlag(flags, &c.Policy.Labels, "run jobs only on nodes with this `KEY=VALUE` (repeatable)")
	flags.IntVar(&c.Policy.Priority, "priority", 0, "runs of higher priority get free slots first")
	flags.IntVar(&c.Policy.Retries, "retries", protocol.DefaultRetries, "how often a failing job is tried again")
	flags.DurationVar(&c.Policy.JobTimeout, "job-timeout", 0, "fail an attempt at a job that takes longer")
	flags.DurationVar(&c.Policy.Timeout, "timeout", 0, "fail the run if it takes longer")
	sizeFlag(flags, &c.Policy.MemoryLimit, "memory-limit", "`size` that each task process may reach (by default the node's)")
	readingFlags(flags, &c.Reading)
	o.printer.formatFlags(flags)
}

// parse returns the command of the flags, and of the arguments [PLUGIN [TASK]].
func (o *commandOptions) parse(ctx context.Context, args []string) (c cron.Command, err error) {
	c = o.command
	c.Arg, c.Format, c.Raw = o.arg.Text, o.printer.opts.Format, o.printer.opts.Raw
	if len(args) > 0 {
		c.Plugin = args[0]
	}
	if len(args) > 1 {
		c.Task = args[1]
	}
	if o.near.Cache != "" || o.near.Key != nil {
		c.Near = &o.near
	}
	if o.left != nil || o.right != nil {
		if o.left == nil || o.right == nil || c.Inputs != nil {
			return c, usagef("--left and --right go together, in place of --input")
		}
		c.Inputs, c.Left = slices.Concat(o.left, o.right), len(o.left)
	}
	if c.Policy.Env, err = parseEnv(o.env); err != nil {
		return c, err
	}
	switch c.Merge = o.mode == "merge"; {
	case !c.Merge && o.mode != "replace":
		return c, usage(remote.ErrOutputMode)
	case o.argFile == "":
		return c, nil
	case c.Arg != nil:
		return c, usagef("give --arg or --arg-file, not both")
	case o.argFile == input.Stdin && slices.Contains(c.Inputs, input.Stdin):
		return c, usagef("standard input can be the argument or the input, not both")
	}
	text, err := readText(ctx, o.argFile)
	if c.Arg = &text; err != nil {
		return c, fmt.Errorf("--arg-file: %w", err)
	}
	return c, nil
}

// commandArgs checks the arguments PLUGIN [TASK].
func commandArgs(args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("name a plugin")
	case len(args) > 2:
		return fmt.Errorf("unexpected argument %q: give each input its own --input, and quote a glob", args[2])
	}
	return nil
}

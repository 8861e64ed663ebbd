package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

const (
	// keptOutput is the size up to which rows stay on the cluster after submit has written them out.
	keptOutput = 16 << 20

	cancelTimeout = 15 * time.Second
)

type submitOptions struct {
	remote.Submission
	argFile string
	env     []string
	mode    string
	near    job.Data
	printer printer
}

func (g *globals) submitCommand() *cobra.Command {
	o := &submitOptions{}
	cmd := &cobra.Command{
		Use:   "submit PLUGIN [TASK]",
		Short: "Run a task and print its result",
		Long: `Run a task and print its result. Ctrl-C cancels the run.

PLUGIN is a built file, a Go package folder, or a deployed name or hash.
TASK can be left out if the plugin has only one.`,
		Example: `  gridctl submit ./examples/wordcount --input README.md
  gridctl submit task.so split --arg 'Hello Ignite Enable World!'
  gridctl submit ./examples/sort --input 'logs/*.gz' --output sorted.txt`,
		Args:    submitArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return o.prepare(cmd.Context()) },
		RunE:    g.connected(o.run),
	}
	flags := cmd.Flags()
	argFlag(flags, &o.Arg)
	flags.StringVar(&o.argFile, "arg-file", "", "`file` that holds the argument, or -")
	flags.StringArrayVarP(&o.Input.Sources, "input", "i", nil, "`source` of records: a file, folder, glob, -, dataset:NAME or cache:NAME (repeatable)")
	flags.StringVarP(&o.printer.file, "output", "o", "", "`sink`: a file, whose extension picks the format, dataset:NAME or cache:NAME")
	flags.StringVar(&o.mode, "output-mode", "replace", "`replace|merge` the records of a cache")
	flags.StringVar(&o.near.Cache, "near", "", "run a task.Func on the owner of --key in this `cache`")
	flags.StringArrayVar((*[]string)(&o.near.Key), "key", nil, "affinity `key` for --near (repeat it for each part)")
	preferFlag(flags, &o.Policy.Prefer)
	envFlag(flags, &o.env)
	flags.BoolVarP(&o.Detached, "detach", "d", false, "print the run's id and do not wait")
	labelFlag(flags, &o.Policy.Labels, "run jobs only on nodes with this `KEY=VALUE` (repeatable)")
	flags.IntVar(&o.Policy.Priority, "priority", 0, "runs of higher priority get free slots first")
	flags.IntVar(&o.Policy.Retries, "retries", protocol.DefaultRetries, "how often a failing job is tried again")
	flags.DurationVar(&o.Policy.JobTimeout, "job-timeout", 0, "fail an attempt at a job that takes longer")
	flags.DurationVar(&o.Policy.Timeout, "timeout", 0, "fail the run if it takes longer")
	sizeFlag(flags, &o.Policy.MemoryLimit, "memory-limit", "`size` that each task process may reach (by default the node's)")
	inputFlags(flags, &o.Input)
	o.printer.formatFlags(flags)
	return cmd
}

func submitArgs(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("name a plugin")
	case len(args) > 2:
		return fmt.Errorf("unexpected argument %q: give each input its own --input, and quote a glob", args[2])
	}
	return nil
}

// prepare checks what can be checked without a cluster.
func (o *submitOptions) prepare(ctx context.Context) (err error) {
	if o.Policy.Env, err = parseEnv(o.env); err != nil {
		return err
	}
	if name, ok := strings.CutPrefix(o.printer.file, remote.DatasetPrefix); ok {
		if err := store.CheckName(name); err != nil {
			return usage(err)
		}
		o.Sink.Dataset, o.printer.file = name, ""
	} else if name, ok := strings.CutPrefix(o.printer.file, remote.CachePrefix); ok {
		if _, _, err := cacheop.ParseName(name); err != nil {
			return usage(err)
		}
		o.Sink.Cache, o.printer.file = name, ""
	}
	if o.Sink.Merge = o.mode == "merge"; o.near.Cache != "" {
		o.Near = &o.near
	}
	switch {
	case o.mode != "replace" && (!o.Sink.Merge || o.Sink.Cache == ""):
		return usagef("--output-mode is replace, or merge with --output cache:NAME")
	case (o.near.Cache == "") != (o.near.Key == nil):
		return usagef("--near and --key go together")
	case o.Arg.Text != nil && o.argFile != "":
		return usagef("give --arg or --arg-file, not both")
	case o.argFile == input.Stdin && slices.Contains(o.Input.Sources, input.Stdin):
		return usagef("standard input can be the argument or the input, not both")
	case o.Detached && o.printer.file != "":
		return usagef("a detached run cannot write a file; use --output dataset:NAME, or later gridctl run wait ID --output FILE")
	}
	if err := errors.Join(o.Policy.Validate(), o.Input.Options.Validate()); err != nil {
		return usage(err)
	}
	if o.argFile != "" {
		text, err := readText(ctx, o.argFile)
		if err != nil {
			return fmt.Errorf("--arg-file: %w", err)
		}
		o.Arg.Text = &text
	}
	return o.printer.check()
}

func (o *submitOptions) run(ctx context.Context, conn *remote.Conn, args []string) (err error) {
	if o.Plugin, err = conn.Resolve(ctx, args[0]); err != nil {
		return err
	}
	if len(args) == 2 {
		o.Task = args[1]
	}
	bar := newProgress()
	defer bar.clear()
	bar.watchInput(ctx, &o.Input)
	id, err := conn.Submit(ctx, o.Submission)
	if err != nil {
		return err
	}
	if o.Detached && ctx.Err() == nil {
		bar.clear()
		_, err := fmt.Println(id)
		return err
	}

	outcome, err := await(ctx, conn, id, bar)
	if ctx.Err() != nil {
		return cancelInterrupted(ctx, conn, id)
	} else if err != nil {
		return err
	}
	if err = deliver(ctx, conn, outcome, &o.printer); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("%w; gridctl run wait %s gives the output again", err, id)
	}
	if block.Size(outcome.Spans) > keptOutput {
		_ = conn.Discard(ctx, id) // otherwise the rows go when the run's record does
	}
	return err
}

func cancelInterrupted(ctx context.Context, conn *remote.Conn, id string) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	final, err := conn.Cancel(ctx, id)
	if err != nil {
		return fmt.Errorf("interrupted, but run %s could not be cancelled: %w", id, err)
	}
	return fmt.Errorf("interrupted; run %s %s", id, final.State)
}

// await waits for a run, showing its progress and log.
func await(ctx context.Context, conn *remote.Conn, id string, bar *progress) (protocol.Outcome, error) {
	final, err := conn.Wait(ctx, id, bar.status)
	bar.clear()
	if err != nil {
		return protocol.Outcome{}, err
	}
	return conn.Outcome(ctx, final)
}

func deliver(ctx context.Context, conn *remote.Conn, outcome protocol.Outcome, p *printer) error {
	if (outcome.Sink != protocol.Sink{}) && p.file == "" {
		return nil
	}
	return p.data(conn.Rows(ctx, outcome), outcome.Single)
}

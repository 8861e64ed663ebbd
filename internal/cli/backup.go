package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/backup"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/remote"
)

func (g *globals) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write all namespaces, caches, datasets, plugins and schedules to a file or -, while writes go on",
		Example: "  gridctl backup grid.backup",
		Args:    cobra.ExactArgs(1),
		PreRunE: notTerminal(os.Stdout),
		RunE:    g.connected(runBackup),
	}
}

func runBackup(ctx context.Context, conn *remote.Conn, args []string) (err error) {
	bar := newProgress()
	var summary backup.Summary
	write := func(w io.Writer) (err error) {
		summary, err = backup.Write(ctx, conn, w, func(bytes int64) {
			bar.show("backing up", bytes, -1, inBytes)
		})
		return err
	}
	if args[0] == input.Stdin {
		err = write(os.Stdout)
	} else {
		err = output.WritePrivateFile(args[0], write)
	}
	if bar.clear(); err == nil {
		printSummary("backed up", summary)
	}
	return err
}

func (g *globals) restoreCommand() *cobra.Command {
	var opts backup.Options
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Store what a backup of any node or cluster holds, from a file or -",
		Example: "  gridctl restore grid.backup\n  gridctl backup - | gridctl restore - --server a:4222 --token-file token",
		Args:    cobra.ExactArgs(1),
		PreRunE: notTerminal(os.Stdin),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			return runRestore(ctx, conn, args[0], opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.Replace, "replace", false, "overwrite the caches, datasets, plugin names and schedules that the backup has too")
	return cmd
}

func runRestore(ctx context.Context, conn *remote.Conn, path string, opts backup.Options) (err error) {
	file := os.Stdin
	if path != input.Stdin {
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // only read
	} else {
		path = "standard input"
	}
	bar := newProgress()
	opts.Progress = func(done, total int64) {
		title := "restoring"
		if total < 0 {
			title = "checking"
		}
		bar.show(title, done, total, inBytes)
	}
	var from io.Reader = file
	if stat, err := file.Stat(); err != nil || !stat.Mode().IsRegular() {
		from = untilDone{ctx, file}
	}
	summary, err := backup.Restore(ctx, conn, from, opts)
	if bar.clear(); err != nil {
		return fmt.Errorf("restore %s: %w", path, err)
	}
	printSummary("restored", summary)
	return nil
}

// notTerminal refuses - where it would stand for a terminal.
func notTerminal(stream *os.File) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		if args[0] == input.Stdin && isTerminal(stream) {
			return usagef("a backup is not text; name a file, or use - with a pipe")
		}
		return nil
	}
}

func printSummary(verb string, s backup.Summary) {
	line := fmt.Sprintf("%s %s, %s with %s, %s of %s and %s", verb,
		count(int64(s.Namespaces), "namespace"), count(int64(s.Caches), "cache"), count(s.Records, "record"),
		count(int64(s.Datasets), "dataset"), humanize.IBytes(uint64(s.DatasetBytes)), count(int64(s.Plugins), "plugin"))
	if s.Schedules > 0 {
		line += ", with " + count(int64(s.Schedules), "schedule")
	}
	if s.SQLObjects > 0 {
		line += ", and " + count(int64(s.SQLObjects), "SQL object")
	}
	if s.Expired > 0 {
		line += "; " + count(s.Expired, "record") + " had expired"
	}
	for _, text := range append(s.Changes, line) {
		fmt.Fprintln(os.Stderr, printable(text))
	}
}

// Package cli is gridctl's commands, one file each.
// Results go to standard output; progress, logs and errors to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/heap"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/job"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2

	// exitClosedPipe is what a shell reports for a program that SIGPIPE has ended, as after | head.
	exitClosedPipe = 141
)

const garbageRoom = 40 << 20

var errInterrupted = errors.New("interrupted")

// A usageError is a mistake in the command line, as opposed to a failure of the work.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// usage marks err, if there is one, as a mistake in the command line.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Main runs a command line and returns the exit status.
func Main(args []string) int {
	heap.Pace(garbageRoom)
	ctx, stop := interruptible()
	defer stop()
	g := &globals{}
	root := g.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if errors.Is(err, syscall.EPIPE) {
		return exitClosedPipe
	}
	if !g.parsed {
		err = usagef("%s; see %s --help", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())
	}
	fmt.Fprintln(os.Stderr, "gridctl:", printable(err.Error()))
	if failure, ok := errors.AsType[*job.Error](err); ok && failure.Stack != "" {
		fmt.Fprintln(os.Stderr, printable(strings.TrimRight(failure.Stack, "\n")))
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitFailed
}

// interruptible returns a context that the first Ctrl-C, SIGTERM or hang-up ends.
// The second ends the process.
func interruptible() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a write then fails, and the command can tidy up
	go func() {
		select {
		case <-signals:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
		signal.Stop(signals)
	}()
	return ctx, func() { cancel(nil) }
}

// globals holds the flags that every command takes.
type globals struct {
	homePath  string
	servers   string
	tokenFile string

	parsed bool // the command line has been accepted
}

func (g *globals) rootCommand() *cobra.Command {
	root := group("gridctl", "Run Go tasks on one machine or a cluster",
		g.submitCommand(), g.runCommand(), g.pluginCommand(), g.datasetCommand(), g.cacheCommand(), g.namespaceCommand(),
		g.nodeCommand(), g.nodesCommand(), tokenCommand())
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRun = func(*cobra.Command, []string) { g.parsed = true }
	flags := root.PersistentFlags()
	flags.StringVar(&g.homePath, "home", os.Getenv("GRID_HOME"), "data `folder` (GRID_HOME; by default under your data directory)")
	flags.StringVar(&g.servers, "server", os.Getenv("GRID_SERVER"), "`host:port[,...]` of nodes (GRID_SERVER; by default the node on the data folder)")
	flags.StringVar(&g.tokenFile, "token-file", "", "`file` with the cluster's token (by default GRID_TOKEN)")
	return root
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var names []string
			for _, sub := range commands {
				names = append(names, sub.Name())
			}
			return usagef("name a command: %s; see %s --help", strings.Join(names, ", "), cmd.CommandPath())
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

func (g *globals) token() (token.Token, error) {
	if g.tokenFile != "" {
		return token.ReadFile(g.tokenFile)
	}
	return token.Parse(os.Getenv("GRID_TOKEN")), nil
}

func (g *globals) connect(ctx context.Context) (*remote.Conn, error) {
	cfg := remote.Config{Servers: remote.SplitServers(g.servers)}
	var homeErr, tokenErr, selfErr error
	cfg.Home, homeErr = home.Find(g.homePath)
	cfg.Token, tokenErr = g.token()
	cfg.Gridctl, selfErr = os.Executable()
	if err := errors.Join(homeErr, tokenErr, selfErr); err != nil {
		return nil, err
	}
	return remote.Connect(ctx, cfg)
}

// connected returns a command's RunE, which does its work over a connection.
func (g *globals) connected(work func(ctx context.Context, conn *remote.Conn, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		conn, err := g.connect(cmd.Context())
		if err != nil {
			return err
		}
		defer conn.Close()
		return work(cmd.Context(), conn, args)
	}
}

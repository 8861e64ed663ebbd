package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/grid/grid/internal/artifact"
	"github.com/grid/grid/internal/terminal"
	"github.com/grid/grid/plugins"
)

// withPlugin gives use the command that starts the plugin.
func (d *desk) withPlugin(ctx context.Context, use func(argv []string) error) error {
	if d.Plugin != "" {
		return d.withOwnPlugin(ctx, use)
	}
	binary := d.recipe.Work.Binary
	if binary.Platform != runtime.GOOS+"/"+runtime.GOARCH {
		return fmt.Errorf("the run's plugin is for %s; give its package folder as --plugin", binary.Platform)
	}
	var argv []string
	for _, hash := range []string{binary.Loader, binary.Hash} {
		if hash == "" {
			continue
		}
		file, err := os.OpenFile(filepath.Join(d.dir, filepath.Base(hash)), os.O_WRONLY|os.O_CREATE, 0o700)
		if err == nil {
			err = errors.Join(d.conn.Store.GetFile(ctx, hash, file), file.Close())
		}
		if err != nil {
			return fmt.Errorf("fetch the run's plugin, or give one as --plugin: %w", err)
		}
		argv = append(argv, file.Name())
	}
	return use(argv)
}

func (d *desk) withOwnPlugin(ctx context.Context, use func(argv []string) error) error {
	path, err := filepath.Abs(d.Plugin)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		file := filepath.Join(d.dir, "plugin")
		if err := artifact.BuildHere(ctx, path, file, len(d.Wrapper) > 0); err != nil {
			return err
		}
		path = file
	}
	a, err := artifact.Open(path)
	switch {
	case err != nil:
		return err
	case a.Shared():
		return a.WithLoader(ctx, func(loader string) error { return use([]string{loader, path}) })
	}
	return use([]string{path})
}

// host starts the plugin, and has serve work with its process. A debugger may start that any number
// of times, and the last counts.
func (d *desk) host(ctx context.Context, argv []string, serve func(context.Context, *plugins.Visitor) error) error {
	stand, err := plugins.NewStand(d.dir)
	if err != nil {
		return err
	}
	if len(d.Wrapper) > 0 { // Ctrl-C is for the debugger
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
		defer signal.Stop(interrupts)
		ctx = context.WithoutCancel(ctx)
	}
	outcome := make(chan error, 1)
	go func() { outcome <- attend(ctx, stand, serve) }()

	argv = slices.Concat(d.Wrapper, argv)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), stand.Env(), "TMPDIR="+d.scratch())
	printed := terminal.Text.Guard(os.Stderr) // standard output is for the result
	defer printed.Close()                     //nolint:errcheck // there is nowhere to report it
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, printed, printed
	cmd.WaitDelay = time.Second // a child of the plugin may keep its output open
	if len(d.Wrapper) > 0 {
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	}
	if err = os.Mkdir(d.scratch(), 0o700); err == nil {
		err = cmd.Run()
	}
	_ = stand.Close() // it has only listened
	switch served := <-outcome; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && (errors.Is(served, plugins.ErrLeft) || errors.Is(served, errNeverCame)):
		return fmt.Errorf("%w: %w", served, err)
	default:
		return served
	}
}

func (d *desk) scratch() string { return filepath.Join(d.dir, "scratch") }

var errNeverCame = errors.New("the plugin did not get as far as its tasks")

func attend(ctx context.Context, stand *plugins.Stand, serve func(context.Context, *plugins.Visitor) error) error {
	for last := errNeverCame; ; {
		visitor, err := stand.Accept()
		if err != nil {
			return last
		}
		last = serve(ctx, visitor)
		_ = visitor.Close() // the process may have gone first
	}
}

// Package testbed runs real gridctl processes on loopback, for tests and benchmarks.
package testbed

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/freeport"
)

const (
	module       = "github.com/grid/grid/"
	readyTimeout = 60 * time.Second
)

// A Bin is a folder of built programs.
type Bin string

// Build compiles gridctl and other main packages, given by their paths in this module.
func Build(dir string, flags []string, packages ...string) (Bin, error) {
	args := slices.Concat([]string{"build"}, flags, []string{"-o", dir + "/", module + "cmd/gridctl"})
	for _, p := range packages {
		args = append(args, module+p)
	}
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return Bin(dir), nil
}

// Path returns the file of a program.
func (b Bin) Path(name string) string { return filepath.Join(string(b), name) }

// Command returns a gridctl command that sees only the given GRID_ variables.
func (b Bin) Command(env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.Path("gridctl"), args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GRID_") }), env...)
	return cmd
}

// Output runs a command and returns what it printed. Its error includes standard error.
func Output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return string(stdout), err
}

// Await polls until a condition holds or the context ends.
func Await(ctx context.Context, what string, condition func() bool) error {
	for !condition() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting for %s", what)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// FreeAddresses picks addresses for nodes that have yet to start.
func FreeAddresses(n int) ([]string, error) { return freeport.Pick(make([]int, n)...) }

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/testbed"
)

// A lab is what the workloads share: programs, folders and the figures so far.
type lab struct {
	rounds int
	scale  float64
	data   string
	temp   string
	bin    testbed.Bin

	nodeFlags []string // where a workload cannot do with the defaults

	figures []*figure
}

type figure struct {
	name, unit string
	values     []float64
}

func (l *lab) record(name, unit string, value float64) {
	i := slices.IndexFunc(l.figures, func(f *figure) bool { return f.name == name })
	if i < 0 {
		i, l.figures = len(l.figures), append(l.figures, &figure{name: name, unit: unit})
	}
	l.figures[i].values = append(l.figures[i].values, value)
}

func (l *lab) scaled(n int) int { return max(1, int(float64(n)*l.scale)) }

func (l *lab) repeat(ctx context.Context, round func() error) error {
	for range l.rounds {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := round(); err != nil {
			return err
		}
	}
	return nil
}

// alone records the median time of n calls, one after the other.
func (l *lab) alone(name string, n int, call func(i int) error) error {
	times := make([]time.Duration, n)
	for i := range times {
		began := time.Now()
		if err := call(i); err != nil {
			return err
		}
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	l.record(name, "µs", float64(times[n/2].Nanoseconds())/1e3)
	return nil
}

// together records the rate of 64 callers that each make n calls, numbered throughout.
func (l *lab) together(name string, n int, call func(i int) error) error {
	const callers = 64
	var g errgroup.Group
	began := time.Now()
	for caller := range callers {
		g.Go(func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = call(caller*n + i)
			}
			return err
		})
	}
	err := g.Wait()
	l.record(name, "k/s", float64(callers*n)/1e3/time.Since(began).Seconds())
	return err
}

func expect[T comparable](got, want T, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return err
}

// withCluster runs a fresh cluster of n nodes for the duration of use.
func (l *lab) withCluster(n int, use func(*testbed.Cluster) error) error {
	dir, err := os.MkdirTemp(l.temp, "cluster")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // temporary
	c, err := testbed.Start(l.bin, dir, slices.Repeat([][]string{l.nodeFlags}, n)...)
	if err != nil {
		return err
	}
	defer c.Stop()
	return use(c)
}

// timed runs a command, and returns its output and how many seconds it took.
func timed(cmd *exec.Cmd) (stdout string, seconds float64, err error) {
	began := time.Now()
	stdout, err = testbed.Output(cmd)
	return stdout, time.Since(began).Seconds(), err
}

// resident returns the memory, in MiB, of the node on a home folder and of its task processes.
func resident(home string) (float64, error) {
	processes, err := testbed.Processes(home)
	var bytes int64
	for _, p := range processes {
		bytes += p.Resident
	}
	return float64(bytes) / (1 << 20), err
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/grid/grid/bench/results"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/testbed"
)

// A lab is what the workloads share: settings, programs, folders and the results so far.
type lab struct {
	rounds     int
	scale      float64
	span, warm time.Duration
	data, out  string

	temp      string
	bin       testbed.Bin
	nodeFlags []string // where a workload cannot do with the defaults

	results  *results.Results
	failures error
}

// run returns an error only if it cannot begin. Later ones go into the failures, and it carries on.
func (l *lab) run(ctx context.Context, p plan) (err error) {
	if l.rounds < 1 || !(l.scale > 0) || l.span <= 0 {
		return errors.New("-rounds, -scale and -span must be above 0")
	}
	if l.temp, err = os.MkdirTemp("", "grid-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(l.temp) //nolint:errcheck // temporary
	if err := l.prepare(ctx, p.peers); err != nil {
		return err
	}
	systems := []system{l.gridSystem()}
	for _, peer := range p.peers {
		systems = append(systems, l.peerSystem(peer))
	}
	l.hold(ctx, p.contests, systems)
	for _, s := range p.solos {
		if ctx.Err() == nil {
			l.runSolo(ctx, s)
		}
	}
	return nil
}

func (l *lab) prepare(ctx context.Context, peers []peer) (err error) {
	l.results = &results.Results{Began: time.Now(), Machine: thisMachine(), Scale: l.scale, Versions: map[string]string{results.Grid: gridVersion()}}
	l.out = cmp.Or(l.out, filepath.Join(l.data, l.results.Began.Format("results-20060102-150405.json")))
	if l.data, err = filepath.Abs(l.data); err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(l.logs(), 0o755), output.CheckFile(l.out)); err != nil {
		return err
	}
	if len(peers) > 0 {
		if err := buildPeers(ctx, peers); err != nil {
			return err
		}
	}
	l.bin, err = testbed.Build(l.temp, nil, "bench/plugin", "examples/wordcount", "examples/sort", "examples/weather", "examples/topwords", "examples/join")
	return err
}

// runSolo marks all the figures of a workload that fails, since it may have recorded a round before it checked it.
func (l *lab) runSolo(ctx context.Context, s solo) {
	fmt.Fprintln(os.Stderr, s.name)
	earlier := len(l.results.Figures)
	if err := s.run(ctx, l); err != nil {
		l.fail(fmt.Errorf("%s: %w", s.name, err))
		for _, f := range l.results.Figures[earlier:] {
			*f.Series[0] = results.Series{System: results.Grid, Error: err.Error()}
		}
	}
	l.save()
}

func (l *lab) logs() string { return filepath.Join(l.data, "logs") }

func (l *lab) fail(err error) {
	fmt.Fprintln(os.Stderr, err)
	l.failures = errors.Join(l.failures, err)
}

func (l *lab) save() {
	if err := output.WriteFile(l.out, l.results.WriteJSON); err != nil {
		l.fail(err)
	}
}

// record adds a round to a figure of Grid alone.
func (l *lab) record(name, unit string, value float64) {
	series := l.results.Series(results.Row{Name: name, Unit: unit}, results.Grid)
	series.Values = append(series.Values, value)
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

// timed runs a command, and returns how long it took.
func timed(cmd *exec.Cmd) (time.Duration, error) {
	began := time.Now()
	_, err := testbed.Output(cmd)
	return time.Since(began), err
}

// resident returns the memory, in MiB, of the processes that work in a folder, such as a node and its task processes.
func resident(folder string) (float64, error) {
	processes, err := testbed.Processes(folder)
	var bytes int64
	for _, p := range processes {
		bytes += p.Resident
	}
	return float64(bytes) / (1 << 20), err
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/grid/grid/bench/results"
	"github.com/grid/grid/internal/testbed"
)

var (
	startRow     = results.Row{Name: "start to first result", Unit: "ms", Lower: true, Target: 10}
	wordCountRow = results.Row{Name: "word count", Unit: "MB/s", Target: 4}
	sortRow      = results.Row{Name: "sort", Unit: "M records/s", Target: 2}
	weatherRow   = results.Row{Name: "min, mean and max by key", Unit: "M lines/s", Target: 4}
	datasetRow   = results.Row{Name: "word count of a stored dataset", Unit: "MB/s", Target: 3}
)

// submit times a whole gridctl submit, from a source to a text file, and checks the file.
func (l *lab) submit(command func(...string) *exec.Cmd, plugin, source string, s sample) (seconds float64, err error) {
	out := filepath.Join(l.temp, "out.txt")
	took, err := timed(command("submit", l.bin.Path(plugin), "--input", source, "--output", out))
	if err != nil {
		return 0, err
	}
	return took.Seconds(), s.check(out)
}

// withEmptyHome gives use commands on a home folder with no node, and ends the one that they start.
func (l *lab) withEmptyHome(use func(home string, command func(...string) *exec.Cmd) error) error {
	home, err := os.MkdirTemp(l.temp, "home")
	if err != nil {
		return err
	}
	err = use(home, func(args ...string) *exec.Cmd { return l.bin.Command([]string{"GRID_HOME=" + home}, args...) })
	return errors.Join(err, stopBackground(home), os.RemoveAll(home))
}

func stopBackground(home string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return testbed.Await(ctx, "the background node to stop", func() bool {
		nodes, err := testbed.Processes("--background --home " + home)
		for _, p := range nodes {
			_ = syscall.Kill(p.PID, syscall.SIGTERM) // it may have just gone
		}
		return err == nil && len(nodes) == 0
	})
}

// measureFile takes a row from an op that writes a file. Its figure is the amount a second, or milliseconds.
func (t *trial) measureFile(ctx context.Context, row results.Row, o op, s sample, amount float64) error {
	out := filepath.Join(t.temp, "out.txt")
	return t.measure(ctx, row, o, func(way string) (float64, error) {
		reply, err := t.do(ctx, request{op: o, way: way, input: s.path, output: out})
		if err = cmp.Or(err, s.check(out)); row.Lower {
			return reply.took.Seconds() * 1e3, err
		}
		return amount / reply.took.Seconds(), err
	})
}

func (l *lab) fewWords() (sample, error) { return l.sample("words", 10_000, zipfWords) }

func (l *lab) manyWords() (sample, error) { return l.sample("words", l.scaled(500_000_000), zipfWords) }

func firstResult(ctx context.Context, t *trial) error {
	s, err := t.fewWords()
	if err != nil {
		return err
	}
	return t.measureFile(ctx, startRow, opWordCount, s, 0)
}

// restart times the first result on a home folder that has the plugin.
func restart(ctx context.Context, l *lab) error {
	s, err := l.fewWords()
	if err != nil {
		return err
	}
	return l.withEmptyHome(func(home string, command func(...string) *exec.Cmd) error {
		if _, err := l.submit(command, "wordcount", s.path, s); err != nil {
			return err
		}
		first := func(name string) error {
			seconds, err := l.submit(command, "wordcount", s.path, s)
			l.record("first result, "+name, "ms", seconds*1000)
			return err
		}
		return l.repeat(ctx, func() error { return errors.Join(stopBackground(home), first("node stopped"), first("node running")) })
	})
}

func wordCount(ctx context.Context, t *trial) error {
	s, err := t.manyWords()
	if err != nil {
		return err
	}
	return t.measureFile(ctx, wordCountRow, opWordCount, s, s.bytes/1e6)
}

func sortLines(ctx context.Context, t *trial) error {
	lines := t.scaled(5_000_000)
	s, err := t.sample("lines", lines, randomLines)
	if err != nil {
		return err
	}
	return t.measureFile(ctx, sortRow, opSort, s, float64(lines)/1e6)
}

func weather(ctx context.Context, t *trial) error {
	lines := t.scaled(50_000_000)
	s, err := t.sample("measurements", lines, measurements)
	if err != nil {
		return err
	}
	return t.measureFile(ctx, weatherRow, opWeather, s, float64(lines)/1e6)
}

func datasetWordCount(ctx context.Context, t *trial) error {
	s, err := t.manyWords()
	if err == nil {
		err = t.tell(ctx, request{op: opStore, input: s.path})
	}
	if err != nil {
		return err
	}
	return t.measureFile(ctx, datasetRow, opCount, s, s.bytes/1e6)
}

func storeDataset(ctx context.Context, l *lab) error {
	s, err := l.manyWords()
	if err != nil {
		return err
	}
	return l.withGrid(ctx, onDisk, func(t *trial, g *grid) error {
		return t.take(ctx, results.Row{Name: "storing a dataset", Unit: "MB/s"}, func() (float64, error) {
			stored, err := t.do(ctx, request{op: opStore, input: s.path})
			if err == nil {
				_, err = l.submit(g.Command, "wordcount", "dataset:words", s)
			}
			return s.bytes / 1e6 / stored.took.Seconds(), err
		})
	})
}

// scale counts words that are all different, so that nothing combines and everything spills.
func scale(ctx context.Context, l *lab) error {
	for _, keys := range []int{l.scaled(5_000_000), l.scaled(50_000_000)} {
		s, err := l.sample("distinct", keys, distinctWords)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%gM distinct keys, %g GB", float64(keys)/1e6, s.bytes/1e9)
		if err := l.bounded(ctx, name, s, l.bin.Path("wordcount"), "--input", s.path); err != nil {
			return err
		}
	}
	return nil
}

// watchMemory samples a node and its task processes until the returned function is called.
func watchMemory(home string) (stop func() (peakMiB float64)) {
	var peak float64
	var wg sync.WaitGroup
	done := make(chan struct{})
	wg.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(200 * time.Millisecond):
				mib, _ := resident(home) // a failed sample is a missed one
				peak = max(peak, mib)
			}
		}
	})
	return func() float64 { close(done); wg.Wait(); return peak }
}

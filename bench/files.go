package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/grid/grid/internal/testbed"
)

// submit times a whole gridctl submit, from a source to a text file, and checks the file.
func (l *lab) submit(command func(...string) *exec.Cmd, plugin, source string, s sample) (seconds float64, err error) {
	out := filepath.Join(l.temp, "out.txt")
	if _, seconds, err = timed(command("submit", l.bin.Path(plugin), "--input", source, "--output", out)); err != nil {
		return 0, err
	}
	return seconds, s.check(out)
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

// cold records a rate for the whole command, with the start of the node and the deployment in it.
func (l *lab) cold(ctx context.Context, name, unit, plugin string, s sample, amount float64) error {
	return l.repeat(ctx, func() error {
		return l.withEmptyHome(func(_ string, command func(...string) *exec.Cmd) error {
			seconds, err := l.submit(command, plugin, s.path, s)
			l.record(name, unit, amount/seconds)
			return err
		})
	})
}

func start(ctx context.Context, l *lab) error {
	s, err := l.sample("words", 10_000, zipfWords)
	if err != nil {
		return err
	}
	err = l.repeat(ctx, func() error {
		return l.withEmptyHome(func(home string, command func(...string) *exec.Cmd) error {
			first := func(name string) error {
				seconds, err := l.submit(command, "wordcount", s.path, s)
				l.record("first result, "+name, "ms", seconds*1000)
				return err
			}
			return errors.Join(first("empty home folder"), stopBackground(home), first("node stopped"), first("node running"))
		})
	})
	if err != nil {
		return err
	}
	return l.withCluster(3, func(c *testbed.Cluster) error {
		for _, n := range c.Nodes {
			mib, err := resident(n.Home)
			if l.record("idle memory of a node of three", "MiB", mib); err != nil {
				return err
			}
		}
		return nil
	})
}

func wordCount(ctx context.Context, l *lab) error {
	s, err := l.sample("words", l.scaled(500_000_000), zipfWords)
	if err != nil {
		return err
	}
	return l.cold(ctx, "word count", "MB/s", "wordcount", s, s.bytes/1e6)
}

func sortLines(ctx context.Context, l *lab) error {
	lines := l.scaled(5_000_000)
	s, err := l.sample("lines", lines, randomLines)
	if err != nil {
		return err
	}
	return l.cold(ctx, "sort", "M records/s", "sort", s, float64(lines)/1e6)
}

func weather(ctx context.Context, l *lab) error {
	lines := l.scaled(50_000_000)
	s, err := l.sample("measurements", lines, measurements)
	if err != nil {
		return err
	}
	return l.cold(ctx, "min, mean and max", "M lines/s", "weather", s, float64(lines)/1e6)
}

func datasetWordCount(ctx context.Context, l *lab) error {
	s, err := l.sample("words", l.scaled(500_000_000), zipfWords)
	if err != nil {
		return err
	}
	return l.withCluster(3, func(c *testbed.Cluster) error {
		return l.repeat(ctx, func() error {
			_, seconds, err := timed(c.Command("dataset", "put", "words", s.path))
			if err != nil {
				return err
			}
			l.record("dataset put, three nodes", "MB/s", s.bytes/1e6/seconds)
			seconds, err = l.submit(c.Command, "wordcount", "dataset:words", s)
			l.record("word count of a dataset, three nodes", "MB/s", s.bytes/1e6/seconds)
			return err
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

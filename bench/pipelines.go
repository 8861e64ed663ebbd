package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/client"
)

// bounded records the time and the peak memory of a whole gridctl submit on an empty home folder.
func (l *lab) bounded(ctx context.Context, name string, s sample, args ...string) error {
	out := filepath.Join(l.temp, "out.txt")
	return l.repeat(ctx, func() error {
		return l.withEmptyHome(func(home string, command func(...string) *exec.Cmd) error {
			peak := watchMemory(home)
			took, err := timed(command(slices.Concat([]string{"submit", "--output", out}, args)...))
			l.record(name, "s", took.Seconds())
			if l.record(name+": peak memory", "MiB", peak()); err != nil {
				return err
			}
			return s.check(out)
		})
	})
}

// topWords alternates with the word count under it, so that both meet the same noise.
func topWords(ctx context.Context, l *lab) error {
	all, err := l.manyWords()
	if err != nil {
		return err
	}
	top, err := l.sample("topwords", l.scaled(500_000_000), zipfTop)
	if err != nil {
		return err
	}
	return l.withEmptyHome(func(_ string, command func(...string) *exec.Cmd) error {
		return l.repeat(ctx, func() error {
			counting, countErr := l.submit(command, "wordcount", all.path, all)
			ranking, rankErr := l.submit(command, "topwords", top.path, top)
			l.record("top 100, as a share of the word count's time", "", ranking/counting)
			return errors.Join(countErr, rankErr)
		})
	})
}

func joinFiles(ctx context.Context, l *lab) error {
	n := l.scaled(2_000_000)
	left, leftErr := l.sample("orders", 10*n, orders)
	right, rightErr := l.sample("customers", n, customers)
	if err := errors.Join(leftErr, rightErr); err != nil {
		return err
	}
	return l.bounded(ctx, fmt.Sprintf("join of %gM by %gM rows", float64(n)/1e5, float64(n)/1e6), left,
		l.bin.Path("join"), "--left", left.path, "--right", right.path)
}

func sortedValues(ctx context.Context, l *lab) error {
	n := l.scaled(20_000_000)
	s, err := l.sample("numbers", n, func(random *rand.Rand, size int, input, answer *bufio.Writer) {
		for _, n := range random.Perm(size) {
			put(input, "%d\n", n)
		}
		put(answer, "all\t%d\n", size)
	})
	if err != nil {
		return err
	}
	return l.bounded(ctx, fmt.Sprintf("one key with %gM sorted values", float64(n)/1e6), s, l.bin.Path("plugin"), "ascending", "--input", s.path)
}

func flowSteps(ctx context.Context, l *lab) error {
	return l.withPlugin(ctx, func(g *grid) error {
		return l.repeat(ctx, func() error {
			steps, began := l.scaled(200), time.Now()
			run, err := client.Submit(ctx, g.plugin, tasks.Steps, steps)
			if err != nil {
				return err
			}
			done, err := run.Wait(ctx)
			l.record("a flow's empty step, three nodes", "ms", time.Since(began).Seconds()*1e3/float64(steps))
			return expect(done, steps, err)
		})
	})
}

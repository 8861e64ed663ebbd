// Package probe declares tasks that do as a test tells them, misbehaviour included.
// They leave marks in a folder, and wait for gates there, so that tests wait for conditions.
package probe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// Version is set by the linker, to tell builds apart.
var Version = "1"

// An Order says what one job does.
type Order struct {
	ID    int    `json:"id"`
	Do    string `json:"do"`    // see act
	Times int    `json:"times"` // on how many attempts; zero for all
	Dir   string `json:"dir"`   // for marks and gates
	Gate  string `json:"gate"`  // a file to wait for first
	Node  string `json:"node"`  // for Placed
	Pin   bool   `json:"pin"`
	Size  int    `json:"size"` // of the result's padding
}

// A Seen is what a job saw.
type Seen struct {
	ID         int    `json:"id"`
	Node       string `json:"node"`
	Nodes      int    `json:"nodes"`
	Attempt    int    `json:"attempt"`
	PID        int    `json:"pid"`
	Version    string `json:"version"`
	Checkpoint int    `json:"checkpoint"`
	Deadline   bool   `json:"deadline"`
	Token      string `json:"token"`
	Padding    string `json:"padding"`
}

// The tasks that take orders.
var (
	Do        = task.Func("do", do)
	All       = task.Split("all", same, do, collect)
	Unordered = task.Split("unordered", same, do, collect).Unordered()
	First     = task.Split("first", same, do, first)
	Placed    = task.Map("placed", place, do, collect)
	Fragile   = task.Split("fragile", same, do, collectOnSecondAttempt)
	Length    = task.Func("length", func(_ context.Context, s string) (int, error) { return len(s), nil })
)

// Tasks is all of them.
var Tasks = slices.Concat(task.Set{Do, All, Unordered, First, Placed, Fragile, Length, Sh, ShEach, Setting, When, Say}, recordTasks, cacheTasks, flowTasks)

func same(_ context.Context, orders []Order) ([]Order, error) { return orders, nil }

func place(_ context.Context, nodes []job.Node, orders []Order) (specs []job.Spec[Order], _ error) {
	for _, o := range orders {
		spec := job.On(nodes[slices.IndexFunc(nodes, func(n job.Node) bool { return n.Name == o.Node })], o)
		if o.Pin {
			spec = spec.Pinned()
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func collect[T any](_ context.Context, seen iter.Seq[T]) ([]T, error) {
	return slices.Collect(seen), nil
}

func collectOnSecondAttempt(ctx context.Context, seen iter.Seq[Seen]) ([]Seen, error) {
	all := slices.Collect(seen)
	if job.Attempt(ctx) == 1 {
		os.Exit(9)
	}
	return all, nil
}

func first(_ context.Context, seen iter.Seq[Seen]) (Seen, error) {
	for s := range seen {
		return s, nil
	}
	return Seen{}, errors.New("no jobs")
}

func do(ctx context.Context, o Order) (Seen, error) {
	seen := Seen{
		ID: o.ID, Node: job.Self(ctx).Name, Nodes: len(job.Nodes(ctx)), Attempt: job.Attempt(ctx), PID: os.Getpid(),
		Version: Version, Token: os.Getenv("GRID_TOKEN"), Padding: strings.Repeat("x", o.Size),
	}
	_, seen.Deadline = ctx.Deadline()
	job.Count(ctx, "jobs", 1)
	if found, err := job.LoadCheckpoint(ctx, &seen.Checkpoint); err != nil {
		return seen, err
	} else if !found && o.Dir != "" {
		if err := job.SaveCheckpoint(ctx, 100+o.ID); err != nil {
			return seen, err
		}
	}
	if err := errors.Join(mark(ctx, o.Dir, fmt.Sprint("job-", o.ID)), await(ctx, o.Dir, o.Gate)); err != nil {
		return seen, err
	}
	if o.Times > 0 && seen.Attempt > o.Times {
		return seen, nil
	}
	return seen, act(ctx, o)
}

func act(ctx context.Context, o Order) error {
	switch o.Do {
	case "error":
		return errors.New("out of luck")
	case "fail":
		return fmt.Errorf("wrapped: %w", job.Fail("E42", errors.New("hopeless")))
	case "panic":
		panic("on purpose")
	case "crash":
		go func() { panic("in a goroutine") }()
		select {}
	case "exit":
		os.Exit(7)
	case "hog":
		for kept := [][]byte{}; len(kept) < 1000; time.Sleep(time.Millisecond) {
			kept = append(kept, slices.Repeat([]byte{1}, 1<<20))
		}
		return errors.New("nothing stopped the hog")
	case "child":
		// The folder in its command line lets the test find it.
		if err := exec.Command("sh", "-c", "sleep 120; :", o.Dir).Start(); err != nil {
			return err
		}
		fallthrough
	case "spin":
		for began := time.Now(); time.Since(began) < 2*time.Minute; {
			time.Sleep(10 * time.Microsecond)
		}
	case "trap": // a later run's job springs it
		go func() {
			_ = await(context.Background(), o.Dir, "job-1.*")
			panic("left by an earlier run")
		}()
	case "talk":
		job.Logger(ctx).Warn("logged", "id", o.ID)
		fmt.Print("printed ", o.ID, " \x1b[2J")
	case "flood":
		fmt.Print(strings.Repeat("flood\n", 1_000_000))
	}
	return nil
}

// mark leaves a file WHAT.NODE.ATTEMPT.
func mark(ctx context.Context, dir, what string) error {
	if dir == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, fmt.Sprint(what, ".", job.Self(ctx).Name, ".", job.Attempt(ctx))), nil, 0o600)
}

func await(ctx context.Context, dir, gate string) error {
	for gate != "" && ctx.Err() == nil {
		if found, _ := filepath.Glob(filepath.Join(dir, gate)); found != nil {
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	return ctx.Err()
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/wait"
)

const (
	idleTime    = 10 * time.Second // two of the checks for missed announcements
	ticksARound = 10
)

// schedules measures three nodes that hold many schedules, none of which is due.
func schedules(ctx context.Context, l *lab) error {
	return l.withPlugin(ctx, func(g *grid) error {
		if err := l.idle(ctx, g, "no schedules"); err != nil {
			return err
		}
		n, tomorrow := l.scaled(10_000), time.Now().UTC().Add(24*time.Hour).Weekday()
		began := time.Now()
		if _, err := g.declare(ctx, "idle", n, func(i int) string { return fmt.Sprintf("%d %d * * %d", i%60, 12+i%12, tomorrow) }); err != nil {
			return err
		}
		l.record("schedules checked and stored", "a second", float64(n)/time.Since(began).Seconds())
		if err := wait.For(ctx, idleTime); err != nil { // the nodes look over what was written
			return err
		}
		if err := l.idle(ctx, g, fmt.Sprint(n, " schedules")); err != nil {
			return err
		}
		if err := l.repeat(ctx, func() error { return l.promptness(ctx, g) }); err != nil {
			return err
		}
		return l.crowd(ctx, g)
	})
}

// declare adds schedules of the task that tells how late it is, and returns their names.
func (g *grid) declare(ctx context.Context, prefix string, n int, spec func(i int) string) (names []string, err error) {
	all := make([]client.Schedule, n)
	for i := range all {
		all[i] = client.Schedule{Name: fmt.Sprint(prefix, i), Spec: spec(i), Plugin: g.plugin.Hash(), Task: tasks.Lateness.Name()}
		names = append(names, all[i].Name)
	}
	_, err = g.client.ApplySchedules(ctx, all, client.ApplyOptions{})
	return names, err
}

// idle records the processor time of the node that fires.
func (l *lab) idle(ctx context.Context, g *grid, with string) error {
	return l.repeat(ctx, func() error {
		before, err := processorTime(g.Nodes[0].PID())
		if err == nil {
			err = wait.For(ctx, idleTime)
		}
		if err != nil {
			return err
		}
		after, err := processorTime(g.Nodes[0].PID())
		l.record("idle node that fires, "+with, "% of a core", 100*(after-before).Seconds()/idleTime.Seconds())
		return err
	})
}

func processorTime(pid int) (time.Duration, error) {
	const userTimeField, unit = 13, 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[userTimeField:], " "), &user, &system)
	return (user + system) * unit, err
}

// promptness records the time from a tick until the task's code runs.
func (l *lab) promptness(ctx context.Context, g *grid) error {
	names, err := g.declare(ctx, "prompt", 1, func(int) string { return "* * * * * *" })
	if err == nil {
		err = wait.For(ctx, ticksARound*time.Second)
	}
	if err != nil {
		return err
	}
	late, err := g.lateness(ctx, names)
	if err != nil {
		return err
	}
	l.record("tick to task, median", "ms", late[len(late)/2].Seconds()*1e3)
	l.record(fmt.Sprint("tick to task, slowest of ", ticksARound), "ms", late[len(late)-1].Seconds()*1e3)
	return nil
}

// crowd records how long the last of many schedules that are due in one second waits.
func (l *lab) crowd(ctx context.Context, g *grid) error {
	n, due := l.scaled(1000), time.Now().UTC().Add(20*time.Second)
	names, err := g.declare(ctx, "crowd", n, func(int) string { return due.Format("5 4 15 * * *") })
	if err == nil {
		err = wait.For(ctx, time.Until(due)+idleTime)
	}
	if err != nil {
		return err
	}
	late, err := g.lateness(ctx, names)
	if err := expect(len(late), n, err); err != nil {
		return err
	}
	l.record(fmt.Sprint("tick to task, last of ", n, " due together"), "s", late[n-1].Seconds())
	return nil
}

// lateness removes some schedules, and returns in order what their runs gave.
func (g *grid) lateness(ctx context.Context, names []string) (all []time.Duration, err error) {
	for _, name := range names {
		ticks, err := g.client.ScheduleHistory(ctx, name, 0)
		if err == nil {
			ticks, err = g.client.AwaitTicks(ctx, name, ticks...)
		}
		if err := cmp.Or(err, g.client.RemoveSchedule(ctx, name)); err != nil {
			return nil, err
		}
		for _, tick := range ticks {
			late, err := client.Attach(g.client, tasks.Lateness, tick.Run).Wait(ctx)
			if err != nil {
				return nil, fmt.Errorf("a tick of %s is %s: %w", name, tick.State, err)
			}
			all = append(all, late)
		}
	}
	slices.Sort(all)
	return all, nil
}

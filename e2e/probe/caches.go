package probe

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// A Counter is a record with one number.
type Counter struct {
	N int `json:"n"`
}

// A Visit is a job's business with one record.
type Visit struct {
	Cache  string `json:"cache"`
	Key    string `json:"key"`
	Prefer string `json:"prefer"`
	Dir    string `json:"dir"`
	Gate   string `json:"gate"`
}

// A Found is what a job found, and where it ran.
type Found struct {
	Node    string `json:"node"`
	N       int    `json:"n"`
	Scanned int    `json:"scanned"` // the same field, by a scan
	Attempt int    `json:"attempt"`
}

// The tasks that use caches.
var (
	Look     = task.Func("look", look)
	LookNear = task.Map("looknear", near, look, collect[Found])
	Reread   = task.Func("reread", reread)
	Pay      = task.Map("pay", near, pay, collect[Found])
	Bump     = task.RecordFunc("bump", bump)
	Await    = task.Func("await", awaitChange)
	Tally    = task.Transform("tally", tally)
	Double   = task.MapReduce("double", double, task.SumByKey)
)

func near(_ context.Context, _ []job.Node, visits []Visit) (specs []job.Spec[Visit], _ error) {
	for _, v := range visits {
		specs = append(specs, job.Near(v.Cache, v.Key, v))
	}
	return specs, nil
}

// reread returns a counter as it is, after adding one, and after deleting it; -1 stands for none.
func reread(ctx context.Context, v Visit) (seen []int, _ error) {
	c, err := cache.Open[Counter](ctx, v.Cache)
	if err != nil {
		return nil, err
	}
	read := func(_ any, changeErr error) error {
		counter, err := c.Get(ctx, v.Key)
		if errors.Is(err, cache.ErrNotFound) {
			counter.N, err = -1, nil
		}
		seen = append(seen, counter.N)
		return errors.Join(changeErr, err)
	}
	err = errors.Join(read(nil, nil), read(c.Operate(ctx, v.Key, []cache.Op{cache.Add("n", 1)})), read(c.Delete(ctx, v.Key)))
	return seen, err
}

// look reads a record without knowing its Go type.
func look(ctx context.Context, v Visit) (Found, error) {
	found := Found{Node: job.Self(ctx).Name, Attempt: job.Attempt(ctx)}
	c, err := cache.Open[cache.Fields](ctx, v.Cache)
	if err := errors.Join(err, mark(ctx, v.Dir, "look"), await(ctx, v.Dir, v.Gate)); err != nil {
		return found, err
	}
	fields, err := c.Get(ctx, v.Key, cache.Prefer(v.Prefer))
	if err != nil {
		return found, err
	}
	found.N = int(fields["n"].(int64))
	for record, err := range c.Group(ctx, v.Key) {
		if err != nil {
			return found, err
		}
		found.Scanned = int(record.Value["n"].(int64))
	}
	return found, nil
}

// pay adds 1 to a record twice, and dies between the two on its first attempt.
func pay(ctx context.Context, v Visit) (found Found, err error) {
	for i := range 2 {
		if found.N, err = Bump.Invoke(ctx, v.Cache, v.Key, 1); err != nil {
			return found, err
		}
		if i == 0 && job.Attempt(ctx) == 1 {
			if err := errors.Join(mark(ctx, v.Dir, "paid"), await(ctx, v.Dir, v.Gate)); err != nil {
				return found, err
			}
			os.Exit(3)
		}
	}
	return found, nil
}

func bump(_ context.Context, record *cache.Slot[Counter], by int) (int, error) {
	record.Set(Counter{record.Value.N + by})
	return record.Value.N, nil
}

func awaitChange(ctx context.Context, v Visit) (string, error) {
	c, err := cache.Open[Counter](ctx, v.Cache)
	if err != nil {
		return "", err
	}
	watcher, err := c.Watch(ctx)
	if err := errors.Join(err, mark(ctx, v.Dir, "watching")); err != nil {
		return "", err
	}
	defer watcher.Close()
	for change, err := range watcher.Changes() {
		return fmt.Sprint(change.Key, " ", change.Value.N), err
	}
	return "", nil
}

// tally counts each line in cache "tally", and fails once at a line that says so.
func tally(ctx context.Context, line string, _ func(string)) error {
	if _, err := Bump.Invoke(ctx, "tally", line, 1); err != nil {
		return err
	}
	if line == "stumble" && job.Attempt(ctx) == 1 {
		return errors.New("stumbled")
	}
	return nil
}

func double(_ context.Context, e task.Entry[string, int], emit func(string, int)) error {
	emit(e.Key, 2*e.Value)
	return nil
}

var cacheTasks = task.Set{Look, Reread, LookNear, Pay, Bump, Await, Tally, Double, Cities}

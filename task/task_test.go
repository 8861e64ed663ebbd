package task_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
	"github.com/grid/grid/task/tasktest"
)

func expect(t *testing.T, got any, err error, want string) {
	t.Helper()
	if text := fmt.Sprint(got); err != nil || text != want {
		t.Errorf("got %s, %v; want %s", text, err, want)
	}
}

func expectError(t *testing.T, err error, kind job.Kind, want string) {
	t.Helper()
	if e, ok := errors.AsType[*job.Error](err); !ok || e.Kind != kind || !strings.Contains(e.Message, want) {
		t.Errorf("got %#v, want a %s error with %q", err, kind, want)
	}
}

func each[T any](_ context.Context, args []T) ([]T, error) { return args, nil }
func same[T any](_ context.Context, arg T) (T, error)      { return arg, nil }

func collect[T any](_ context.Context, results iter.Seq[T]) ([]T, error) {
	return slices.Collect(results), nil
}

func TestScratchFolderIsEachRunsOwn(t *testing.T) {
	claim := task.Func("claim", func(ctx context.Context, name string) (struct{}, error) {
		return struct{}{}, os.Mkdir(filepath.Join(job.Scratch(ctx), name), 0o700)
	})
	for range 2 {
		if _, err := tasktest.Run(t, claim, "mine"); err != nil {
			t.Error(err)
		}
	}
}

func TestJobsGoWhereTheyArePlaced(t *testing.T) {
	backwards := func(_ context.Context, nodes []job.Node, _ struct{}) (specs []job.Spec[int], _ error) {
		for _, node := range slices.Backward(nodes) {
			specs = append(specs, job.On(node, 0))
		}
		return append(specs, job.Anywhere(0)), nil
	}
	where := func(ctx context.Context, _ int) (string, error) { return job.Self(ctx).Name, nil }
	got, err := tasktest.Run(t, task.Map("where", backwards, where, collect), struct{}{}, tasktest.Nodes(job.Node{Name: "x"}, job.Node{Name: "y"}))
	expect(t, got, err, "[y x x]")
}

func TestCheckpointAndCountersOfARetriedJob(t *testing.T) {
	countTo := func(ctx context.Context, goal int) (int, error) {
		reached := 0
		if _, err := job.LoadCheckpoint(ctx, &reached); err != nil {
			return 0, err
		}
		job.Count(ctx, "attempts that count", 1)
		if reached < goal {
			return 0, errors.Join(job.SaveCheckpoint(ctx, reached+1), errors.New("not yet"))
		}
		return job.Attempt(ctx), nil
	}
	counting, counters := task.Split("count", each, countTo, collect), map[string]int64{}
	got, err := tasktest.Run(t, counting, []int{2, 0, 1}, tasktest.Retries(2), tasktest.Counters(counters))
	expect(t, []any{got, counters}, err, "[[3 1 2] map[attempts that count:3]]")

	_, err = tasktest.Run(t, counting, []int{0, 3}, tasktest.Retries(2))
	expectError(t, err, job.Failed, "not yet")
}

func TestSumsDoNotWrap(t *testing.T) {
	got, err := tasktest.Run(t, task.Split("sum", each, same[int8], task.Sum), []int8{-100, 100, 100, 27})
	expect(t, got, err, "127")
	_, err = tasktest.Run(t, task.Split("sum", each, same[int8], task.Sum), []int8{100, 28})
	expectError(t, err, job.Failed, "overflows int8")
	_, err = tasktest.Run(t, task.Split("sum", each, same[uint64], task.Sum), []uint64{math.MaxUint64, 1})
	expectError(t, err, job.Failed, "overflows uint64")
	sum, err := tasktest.Run(t, task.Split("sum", each, same[float64], task.Sum), []float64{1e20, -1})
	expect(t, sum, err, "1e+20")
}

type visit struct {
	User string `json:"user"`
	Day  int    `json:"day"`
	Page string `json:"page"`
}

type userDay struct {
	User string
	Day  int
}

const visits = "user,day,page\nb,10,x\nb,9,y\na,10,z\nb,10,w\n"

func TestGroupWithStructKeysAndGrowingValues(t *testing.T) {
	scratch := make([]string, 1)
	pages := task.Group("pages",
		func(_ context.Context, v visit, emit func(userDay, []string)) error {
			scratch[0] = v.Page // emit must take a snapshot
			emit(userDay{v.User, v.Day}, scratch)
			return nil
		},
		func(_ context.Context, key userDay, lists iter.Seq[[]string], emit func(string)) error {
			for _, page := range slices.Sorted(slices.Values(slices.Concat(slices.Collect(lists)...))) {
				emit(fmt.Sprint(key.User, key.Day, page))
			}
			return nil
		})
	for _, variant := range []task.KeyedTask[[]string, string]{pages, pages.Combine(func(a, b []string) []string { return append(a, b...) })} {
		got, err := tasktest.Rows(t, variant, tasktest.Text(visits))
		expect(t, got, err, "[a10z b9y b10w b10x]")
	}
}

func TestErrorsSayWhere(t *testing.T) {
	failing := task.MapReduce("failing",
		func(_ context.Context, v visit, emit func(int, int)) error {
			if v.Page == "bad" {
				return job.Fail("code", errors.New("a bad page"))
			}
			emit(v.Day, 1)
			return nil
		},
		func(_ context.Context, day int, _ iter.Seq[int]) (int, error) { return 1 / (day - 10), nil })
	_, err := tasktest.Rows(t, failing, tasktest.Text(visits+"c,1,bad\n"))
	expectError(t, err, job.Permanent, "stdin:6: a bad page")
	_, err = tasktest.Rows(t, failing, tasktest.Text(visits+"c,soon,x\n"))
	expectError(t, err, job.Permanent, "stdin:6: ")
	_, err = tasktest.Rows(t, failing, tasktest.Text(visits))
	expectError(t, err, job.Failed, `key "10": panic: runtime error: integer divide by zero`)
}

func TestSetupRunsOnce(t *testing.T) {
	loads := 0
	prefix := task.Setup(func(_ context.Context, arg string) (string, error) { loads++; return arg + ":", nil })
	tag := task.Transform("tag", func(ctx context.Context, line string, emit func(string)) error {
		if _, n := job.Source(ctx); n%2500 == 0 {
			emit(fmt.Sprint(prefix.Get(ctx), n, line))
		}
		return nil
	})
	input := tasktest.Text(strings.Repeat("x\n", 5000)) // several blocks
	got, err := tasktest.Rows(t, tag.With(prefix), input, tasktest.Arg("p"))
	expect(t, []any{got, loads}, err, "[[p:2500x p:5000x] 1]")
	_, err = tasktest.Rows(t, tag, input)
	expectError(t, err, job.Failed, "not declared With")
}

func TestTypesThatCannotTravelAreRefused(t *testing.T) {
	type result struct{ Done chan bool }
	_, err := tasktest.Run(t, task.Func("f", same[result]), result{})
	if err == nil || !strings.Contains(err.Error(), "Done") {
		t.Errorf("got %v, want an error that names the field", err)
	}
}

func TestTransactionsResumeWithTheirCheckpoint(t *testing.T) {
	caches := tasktest.NewCaches()
	if err := caches.Create(t.Context(), "c", cache.Config{}); err != nil {
		t.Fatal(err)
	}
	// It fails after the fifth transaction, and before that one's checkpoint.
	countToTen := task.Func("count", func(ctx context.Context, key string) (total int, err error) {
		c, err := cache.Open[int](ctx, "c")
		done := 0
		if _, loadErr := job.LoadCheckpoint(ctx, &done); err != nil || loadErr != nil {
			return 0, errors.Join(err, loadErr)
		}
		for done < 10 && err == nil {
			_, err = cache.Update(ctx, c, key, func(n *cache.Slot[int]) (any, error) { n.Set(n.Value + 1); return nil, nil })
			if done++; done == 5 && job.Attempt(ctx) == 1 {
				return 0, errors.New("interrupted")
			}
			err = errors.Join(err, job.SaveCheckpoint(ctx, done))
		}
		total, getErr := c.Get(ctx, key)
		return total, errors.Join(err, getErr)
	})
	got, err := tasktest.Run(t, countToTen, "k", tasktest.Caches(caches), tasktest.Retries(1))
	expect(t, got, err, "10")
}

func TestEntriesOfACacheHaveTheirKeys(t *testing.T) {
	caches := tasktest.NewCaches()
	created := caches.Create(t.Context(), "pages", cache.Config{Key: []string{"user", "day"}, Affinity: "day"})
	c, err := cache.OpenIn[string](t.Context(), caches, "pages")
	if err = errors.Join(created, err); err == nil {
		_, err = c.Put(t.Context(), userDay{"a.b", 9}, "x")
	}
	if err != nil {
		t.Fatal(err)
	}
	list := task.Transform("list", func(_ context.Context, e task.Entry[userDay, string], emit func(string)) error {
		emit(fmt.Sprint(e))
		return nil
	})
	got, err := tasktest.Rows(t, list, tasktest.Cache("pages"), tasktest.Caches(caches))
	expect(t, got, err, "[{{a.b 9} x}]")
}

func TestRowsFromFiles(t *testing.T) {
	salaries := task.MapReduce("salaries", func(_ context.Context, p struct{ Company, Salary int }, emit func(int, int)) error {
		emit(p.Company, p.Salary)
		return nil
	}, task.SumByKey)
	got, err := tasktest.Rows(t, salaries, tasktest.Files("../examples/payroll/people.csv"))
	expect(t, got, err, "[{1 3000} {11 7000}]")
}

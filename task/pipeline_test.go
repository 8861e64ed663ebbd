package task_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
	"github.com/grid/grid/task/tasktest"
)

type scored struct {
	Name  string `json:"name"`
	Score int    `json:"score"`
}

func TestTopAgreesWithAStableSort(t *testing.T) {
	byScore := func(a, b *scored) int { return b.Score - a.Score }
	rapid.Check(t, func(r *rapid.T) {
		text, n := []byte("name,score\n"), rapid.IntRange(1, 40).Draw(r, "n")
		var want []*scored
		for i, score := range rapid.SliceOfN(rapid.IntRange(0, 9), 0, 200).Draw(r, "scores") {
			text, want = fmt.Appendf(text, "n%d,%d\n", i, score), append(want, &scored{fmt.Sprint("n", i), score})
		}
		slices.SortStableFunc(want, byScore)
		var reused scored
		best := task.Transform("best", func(_ context.Context, s scored, emit func(*scored)) error {
			reused = s
			emit(&reused)
			return nil
		}).Top(n, byScore)
		got, err := tasktest.Rows(t, best, tasktest.Text(string(text)))
		if err != nil || !slices.EqualFunc(got, want[:min(n, len(want))], func(a, b *scored) bool { return *a == *b }) {
			r.Fatalf("got %v, %v", got, err)
		}
	})
}

// picky emits before it finds fault, so a bad record has something to leave behind.
func picky(_ context.Context, s scored, emit func(string, int)) error {
	switch emit(s.Name, s.Score); s.Name {
	case "error":
		return errors.New("no good")
	case "panic":
		panic("no good")
	case "web":
		return &url.Error{Op: "Get", Err: io.EOF}
	case "outage":
		return fmt.Errorf("look it up: %w", context.DeadlineExceeded)
	}
	return nil
}

var (
	pickySum  = task.MapReduce("sum", picky, task.SumByKey).Combine(task.Add)
	pickyCopy = task.Transform("copy", func(ctx context.Context, s scored, emit func(task.Entry[string, int])) error {
		return picky(ctx, s, func(name string, score int) { emit(task.Entry[string, int]{Key: name, Value: score}) })
	})
)

func TestEachRecordIsEitherUsedOrRejected(t *testing.T) {
	formats := []struct {
		header, good string
		bad          []string
	}{
		{"name,score\n", "\"n%03d\n\",1", []string{"error,1", "panic,1", "a,b", "a,1,1", "\"two\nlines\",x", "\"a\nb\xff\",1", "\"a,\"b,1"}},
		{`{"name":"a","score":1}` + "\n", `{"name":"n%03d\n","score":1}`, []string{`{"name":"error"}`, `{"score":"x"}`, `{"name":`, "\xff", "[]"}},
	}
	rapid.Check(t, func(r *rapid.T) {
		f, lineEnd := rapid.SampledFrom(formats).Draw(r, "format"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "line end")
		text := f.header + fmt.Sprintf(f.good, 0) + lineEnd
		good, bad := 1+strings.Count(f.header, "{"), []string{}
		for i, pick := range rapid.SliceOfN(rapid.IntRange(-len(f.bad), len(f.bad)-1), 0, 80).Draw(r, "records") {
			if pick < 0 {
				text, good = text+fmt.Sprintf(f.good, i+1)+lineEnd, good+1
			} else {
				text, bad = text+f.bad[pick]+lineEnd, append(bad, f.bad[pick])
			}
		}
		for _, picky := range []tasktest.RowTask[task.Entry[string, int]]{pickySum, pickyCopy} {
			var rejects []job.Reject
			rows, err := tasktest.Rows(t, picky, tasktest.Text(text), tasktest.MaxBadRecords(int64(len(bad)), &rejects))
			if err != nil || len(rows) != good || !slices.EqualFunc(rejects, bad, func(got job.Reject, want string) bool {
				return got.Record == want && strings.Contains(want, strings.TrimSpace(strings.Split(text, "\n")[got.Line-1]))
			}) {
				r.Fatalf("got %d rows, %#v, %v; want %d, %q", len(rows), rejects, err, good, bad)
			}
			if _, err := tasktest.Rows(t, picky, tasktest.Text(text), tasktest.MaxBadRecords(int64(len(bad)-1), nil)); len(bad) > 0 && err == nil {
				r.Fatal("one bad record too many was allowed")
			}
		}
	})
}

func TestWhatIsNoBadRecord(t *testing.T) {
	for text, want := range map[string]string{
		"name,score\noutage,1\n":            "stdin:2: look it up",
		"name,score\nweb,1\n":               "stdin:2: Get",
		"name,points\na,1\n":                "stdin:1: ",
		"name,score\n\"a,1\nb,2\n\"c\",3\n": "stdin:2: a quoted field",
	} {
		if _, err := tasktest.Rows(t, pickySum, tasktest.Text(text), tasktest.MaxBadRecords(9, nil)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAFlowDoesNotSiftAJSONArrayAsLines(t *testing.T) {
	flow := task.FlowRows("flow", func(ctx context.Context, _ struct{}) (task.Dataset[task.Entry[string, int]], error) {
		return task.RunRows(ctx, pickySum, task.Input)
	})
	in := tasktest.Text("[\n{\"name\":\"a\"},\n{\"name\":\"b\"}\n]")
	if _, err := tasktest.Rows(t, flow, in, tasktest.Steps(task.Set{pickySum}), tasktest.MaxBadRecords(9, nil)); err == nil || !strings.Contains(err.Error(), "--input-format") {
		t.Errorf("got %v", err)
	}
}

func TestTopRefusesAnOrderThatDoesNotTravel(t *testing.T) {
	type row struct {
		Name string
		Size int `json:"-"`
	}
	longest := task.Transform("longest", func(_ context.Context, line string, emit func(row)) error {
		emit(row{line, len(line)})
		return nil
	}).Top(1, func(a, b row) int { return b.Size - a.Size })
	for allowed := range int64(2) {
		if _, err := tasktest.Rows(t, longest, tasktest.Text("a\nbb\n"), tasktest.MaxBadRecords(allowed, nil)); err == nil || !strings.Contains(err.Error(), "does not travel") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFlowThatStartsAgainRepeatsNoStep(t *testing.T) {
	var calls atomic.Int64
	next := task.Func("next", func(context.Context, struct{}) (int64, error) { return calls.Add(1), nil })
	flow := task.Flow("flow", func(ctx context.Context, checkpoints bool) (seen []int64, err error) {
		if _, err := job.LoadCheckpoint(ctx, &seen); err != nil {
			return nil, err
		}
		for len(seen) < 4 {
			n, err := task.Run(ctx, next, struct{}{})
			if seen = append(seen, n); err == nil && checkpoints {
				err = job.SaveCheckpoint(ctx, seen)
			}
			if err != nil || len(seen) == job.Attempt(ctx) && len(seen) < 3 {
				return nil, cmp.Or(err, errors.New("again"))
			}
		}
		return seen, nil
	})
	for _, checkpoints := range []bool{false, true} {
		calls.Store(0)
		if got, err := tasktest.Run(t, flow, checkpoints, tasktest.Steps(task.Set{next}), tasktest.Retries(2)); err != nil || fmt.Sprint(got) != "[1 2 3 4]" {
			t.Errorf("checkpoints %v: got %v, %v", checkpoints, got, err)
		}
	}
}

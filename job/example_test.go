package job_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
	"github.com/grid/grid/task/tasktest"
)

func ExampleAttempt() {
	flaky := task.Func("flaky", func(ctx context.Context, _ struct{}) (int, error) {
		if job.Attempt(ctx) < 3 {
			return 0, errors.New("not yet")
		}
		return job.Attempt(ctx), nil
	})
	fmt.Println(tasktest.Run(t, flaky, struct{}{}, tasktest.Retries(3)))
	// Output: 3 <nil>
}

func ExampleFail() {
	pay := task.Func("pay", func(_ context.Context, cents int) (int, error) {
		return 0, job.Fail("funds", fmt.Errorf("short by %d", cents))
	})
	_, err := tasktest.Run(t, pay, 450, tasktest.Retries(3))
	if failure, ok := errors.AsType[*job.Error](err); ok {
		fmt.Printf("%s: %s, after %d attempt\n", failure.Code, failure.Message, failure.Attempts)
	}
	// Output: funds: short by 450, after 1 attempt
}

func ExampleCount() {
	skipBlank := task.Transform("skip", func(ctx context.Context, line string, emit func(string)) error {
		if line == "" {
			job.Count(ctx, "blank", 1)
		} else {
			emit(line)
		}
		return nil
	})
	counters := map[string]int64{}
	rows, err := tasktest.Rows(t, skipBlank, tasktest.Text("a\n\n\nb\n"), tasktest.Counters(counters))
	fmt.Println(rows, counters, err)
	// Output: [a b] map[blank:2] <nil>
}

func ExampleSaveCheckpoint() {
	send := task.Func("send", func(ctx context.Context, pages int) (sent int, _ error) {
		if _, err := job.LoadCheckpoint(ctx, &sent); err != nil {
			return 0, err
		}
		for sent < pages {
			if sent == 2 && job.Attempt(ctx) == 1 {
				return 0, errors.New("the line has dropped")
			}
			sent++
			fmt.Println("attempt", job.Attempt(ctx), "sends page", sent)
			if err := job.SaveCheckpoint(ctx, sent); err != nil {
				return 0, err
			}
		}
		return sent, nil
	})
	fmt.Println(tasktest.Run(t, send, 3, tasktest.Retries(1)))
	// Output:
	// attempt 1 sends page 1
	// attempt 1 sends page 2
	// attempt 2 sends page 3
	// 3 <nil>
}

func ExampleScheduled() {
	yesterday := task.Func("yesterday", func(ctx context.Context, _ struct{}) (string, error) {
		at, ok := job.Scheduled(ctx)
		if !ok {
			return "", job.Fail("unscheduled", errors.New("run this from a schedule"))
		}
		return at.AddDate(0, 0, -1).Format(time.DateOnly), nil
	})
	tick := time.Date(2027, time.March, 1, 2, 30, 0, 0, time.UTC)
	fmt.Println(tasktest.Run(t, yesterday, struct{}{}, tasktest.Scheduled(tick)))
	// Output: 2027-02-28 <nil>
}

func ExampleSource() {
	number := task.Transform("number", func(ctx context.Context, text string, emit func(string)) error {
		_, line := job.Source(ctx)
		emit(fmt.Sprint(line, ":", text))
		return nil
	})
	fmt.Println(tasktest.Rows(t, number, tasktest.Text("to\nbe\n")))
	// Output: [1:to 2:be] <nil>
}

func ExampleLogger() {
	fetch := task.Func("fetch", func(ctx context.Context, page string) (bool, error) {
		job.Logger(ctx).Warn("slow answer", "page", page)
		return true, nil
	})
	fmt.Println(tasktest.Run(t, fetch, "/cart"))
	// Output:
	// WARN slow answer job=0 page=/cart
	// true <nil>
}

func ExampleScratch() {
	spool := task.Func("spool", func(ctx context.Context, text string) (int, error) {
		return len(text), os.WriteFile(filepath.Join(job.Scratch(ctx), "draft"), []byte(text), 0o600) // Grid removes it
	})
	fmt.Println(tasktest.Run(t, spool, "to be"))
	// Output: 5 <nil>
}

func ExampleNear() {
	spec := job.Near("customers", 7, "the job's argument")
	fmt.Printf("%+v\n", *spec.Placement.Near)
	// Output: {Cache:customers Key:7 Partition:0}
}

func ExampleSpec_Pinned() {
	spec := job.On(job.Node{Name: "a"}, "check your disk").Pinned()
	fmt.Println(spec.Placement.Nodes, spec.Placement.Pinned)
	// Output: [a] true
}

package scheduler_test

import (
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/scheduler"
)

// serve runs n items in one slot, each taking its run's time, and returns the runs in turn.
// Every run keeps two items in line.
func serve(q *scheduler.Queue[string], now *time.Time, n int, takes map[string]time.Duration, priority map[string]int) string {
	var turns strings.Builder
	for range n {
		for _, run := range []string{"a", "b"} {
			for takes[run] > 0 && q.Load()[run] < 2 {
				q.Add(*now, run, priority[run], run)
			}
		}
		run, _ := q.Next(*now)
		turns.WriteString(run)
		*now = now.Add(takes[run])
		q.Release(*now, run)
	}
	return turns.String()
}

func TestQueueSharesTimeNotTurns(t *testing.T) {
	q, now := scheduler.NewQueue[string](1), time.Unix(0, 0)
	serve(q, &now, 100, map[string]time.Duration{"a": 3 * time.Second}, nil) // a's past is not held against it
	turns := serve(q, &now, 12, map[string]time.Duration{"a": 3 * time.Second, "b": time.Second}, nil)
	if turns != "abbbabbbabbb" {
		t.Errorf("the turns were %s", turns)
	}
}

func TestQueuePrefersPriority(t *testing.T) {
	q, now := scheduler.NewQueue[string](1), time.Unix(0, 0)
	if turns := serve(q, &now, 4, map[string]time.Duration{"a": 1, "b": time.Hour}, map[string]int{"b": 1}); turns != "bbbb" {
		t.Errorf("the turns were %s", turns)
	}
}

func TestQueueHoldsToItsSlots(t *testing.T) {
	q, now := scheduler.NewQueue[int](2), time.Unix(0, 0)
	for item := range 4 {
		q.Add(now, "a", 0, item)
	}
	first, _ := q.Next(now)
	second, _ := q.Next(now)
	if _, more := q.Next(now); more || first != 0 || second != 1 {
		t.Fatalf("got items %d and %d, and more: %v", first, second, more)
	}
	if q.Remove("a", 1) || !q.Remove("a", 2) {
		t.Error("only a waiting item can be removed")
	}
	q.Release(now, "a")
	if next, _ := q.Next(now); next != 3 {
		t.Errorf("got item %d, want 3", next)
	}
}

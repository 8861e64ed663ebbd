package scheduler_test

import (
	"fmt"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/scheduler"
)

var (
	nodeA = scheduler.Node{ID: "a", Name: "a", Slots: 1}
	nodeB = scheduler.Node{ID: "b", Name: "b", Slots: 1}
)

func Example() {
	now, s := time.Now(), scheduler.New(3)
	s.SetNodes([]scheduler.Node{nodeA, nodeB})
	s.Begin(scheduler.Stage{Name: "job", Jobs: 2})

	for _, batch := range s.Decide(now).Start {
		fmt.Println("node", batch.Node, "runs job", batch.Jobs[0].Job)
		s.Succeeded(batch.ID, batch.Jobs[0].Job)
		s.Finished(batch.ID, 1, time.Millisecond)
	}
	fmt.Println("done:", s.Decide(now).StageDone)
	// Output:
	// node a runs job 0
	// node b runs job 1
	// done: true
}

// The jobs of a node that dies move, and its late results do not count.
func ExampleScheduler_SetNodes() {
	now, s := time.Now(), scheduler.New(3)
	s.SetNodes([]scheduler.Node{nodeA, nodeB})
	s.Begin(scheduler.Stage{Name: "job", Jobs: 1})
	first := s.Decide(now).Start[0]

	s.SetNodes([]scheduler.Node{nodeB})
	second := s.Decide(now).Start[0]
	fmt.Println(first.Node, s.Succeeded(first.ID, 0))
	fmt.Println(second.Node, s.Succeeded(second.ID, 0))
	// Output:
	// a false
	// b true
}

func ExampleScheduler_Failed() {
	now, s := time.Now(), scheduler.New(3)
	s.SetNodes([]scheduler.Node{nodeA, nodeB})
	s.Begin(scheduler.Stage{Name: "job", Jobs: 1})
	first := s.Decide(now).Start[0]

	s.Failed(now, first.ID, 0, job.Error{Kind: job.Failed, Message: "no answer"})
	s.Finished(first.ID, 1, time.Millisecond)
	wake := s.Decide(now).Wake
	retry := s.Decide(wake).Start[0]
	fmt.Println("attempt", retry.Jobs[0].Number, "on node", retry.Node, "after", wake.Sub(now))
	// Output: attempt 2 on node b after 100ms
}

// A short run does not wait for all of a long one.
func ExampleQueue() {
	now, q := time.Now(), scheduler.NewQueue[string](1)
	q.Add(now, "long", 0, "first of long")
	q.Add(now, "long", 0, "second of long")
	fmt.Println(q.Next(now))

	q.Add(now, "short", 0, "all of short")
	now = now.Add(time.Second)
	q.Release(now, "long")
	fmt.Println(q.Next(now))
	// Output:
	// first of long true
	// all of short true
}

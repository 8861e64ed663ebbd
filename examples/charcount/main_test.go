package main

import (
	"testing"

	"github.com/grid/grid/task"
	"github.com/grid/grid/task/tasktest"
)

func TestCharCount(t *testing.T) {
	for _, count := range []task.SplitTask[string, int]{Split, Map} {
		for sentence, want := range map[string]int{"Hello Ignite Enable World!": 23, "größer als": 9, " ": 0} {
			if got, err := tasktest.Run(t, count, sentence); got != want || err != nil {
				t.Errorf("%s of %q: got %d, %v; want %d", count.Name(), sentence, got, err, want)
			}
		}
	}
}

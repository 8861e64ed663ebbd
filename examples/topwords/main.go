// Topwords gives the hundred most frequent words, the most frequent first.
//
//	gridctl submit ./examples/topwords --input README.md --format table
package main

import (
	"context"

	"github.com/grid/grid/task"
)

var TopWords = task.MapReduce("topwords", emitWords, task.SumByKey).Combine(task.Add).Top(100, task.HighestValue)

var Tasks = task.Set{TopWords}

func main() { Tasks.Serve() }

func emitWords(_ context.Context, line string, emit func(string, int)) error {
	for word := range task.Words(line) {
		emit(word, 1)
	}
	return nil
}

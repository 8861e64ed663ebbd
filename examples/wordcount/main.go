// Wordcount counts how often each word occurs in its input.
//
//	gridctl submit ./examples/wordcount --input README.md
package main

import (
	"context"

	"github.com/grid/grid/task"
)

var WordCount = task.MapReduce("wordcount", emitWords, task.SumByKey).Combine(add)

var Tasks = task.Set{WordCount}

func main() { Tasks.Serve() }

func emitWords(_ context.Context, line string, emit func(string, int)) error {
	for word := range task.Words(line) {
		emit(word, 1)
	}
	return nil
}

func add(a, b int) int { return a + b }

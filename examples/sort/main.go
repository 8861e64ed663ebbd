// Sort puts the lines of its input in order of their bytes, and keeps duplicates.
//
//	gridctl submit ./examples/sort --input README.md --output sorted.txt
package main

import (
	"context"
	"iter"

	"github.com/grid/grid/task"
)

var Sort = task.Group("sort", byLine, repeat)

var Tasks = task.Set{Sort}

func main() { Tasks.Serve() }

func byLine(_ context.Context, line string, emit func(string, struct{})) error {
	emit(line, struct{}{})
	return nil
}

func repeat(_ context.Context, line string, copies iter.Seq[struct{}], emit func(string)) error {
	for range copies {
		emit(line)
	}
	return nil
}

// Package task is the SDK for writing Grid tasks.
//
// A plugin is a main package that serves a set of tasks:
//
//	var Tasks = task.Set{
//		task.MapReduce("wordcount", emitWords, task.SumByKey).Combine(task.Add),
//	}
//
//	func main() { Tasks.Serve() }
//
// Any of a task's functions may run more than once, on any node, and beside others in the same
// process. Values travel between them as msgpack, with struct fields named by their json tags.
// Strings and slices that a function is given stay valid for as long as it keeps them.
package task

import (
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/plugins"
)

// A Task is made by [Func], [Split], [Map], [MapReduce], [Group], [Transform], [Join] or [Flow].
type Task interface {
	// Name is what gridctl submit and clients call the task.
	Name() string

	// Erase returns the task as Grid runs it.
	Erase() step.Task
}

// A Set is the tasks of one plugin. A plugin built with -buildmode=plugin must export it as Tasks.
type Set []Task

// Serve runs the tasks for the node that started this process. It does not return.
func (s Set) Serve() {
	erased := make([]step.Task, len(s))
	for i, t := range s {
		erased[i] = t.Erase()
	}
	plugins.Serve(erased)
}

type named struct{ name string }

// Name returns the name that the task was given.
func (n named) Name() string { return n.name }

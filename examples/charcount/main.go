// Charcount counts the characters of a sentence's words, with a job for each word.
// Task split leaves placement to the grid, and task map deals the words to the nodes in turn.
//
//	gridctl submit ./examples/charcount split --arg 'Hello Ignite Enable World!'
package main

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var (
	Split = task.Split("split", words, length, task.Sum)
	Map   = task.Map("map", deal, length, task.Sum)
)

var Tasks = task.Set{Split, Map}

func main() { Tasks.Serve() }

func words(_ context.Context, sentence string) ([]string, error) {
	return strings.Fields(sentence), nil
}

func deal(_ context.Context, nodes []job.Node, sentence string) ([]job.Spec[string], error) {
	var jobs []job.Spec[string]
	for i, word := range strings.Fields(sentence) {
		jobs = append(jobs, job.On(nodes[i%len(nodes)], word))
	}
	return jobs, nil
}

func length(_ context.Context, word string) (int, error) {
	return utf8.RuneCountInString(word), nil
}

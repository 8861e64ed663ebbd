// Package exampletest lets an Example use package tasktest, which takes the testing.TB that an Example lacks.
package exampletest

import (
	"context"
	"fmt"
	"os"
	"testing"
)

// A T has the methods of a testing.TB that tasktest uses. Any other panics.
type T struct {
	testing.TB
	dir string
}

// Run is the body of a TestMain. The T can be used while it runs.
func (t *T) Run(m *testing.M) {
	var err error
	t.dir, err = os.MkdirTemp("", "grid-example")
	check(err)
	m.Run()
	check(os.RemoveAll(t.dir))
}

// Context implements [testing.TB].
func (*T) Context() context.Context { return context.Background() }

// Log prints to standard output, so that an Example can show a job's log.
func (*T) Log(args ...any) { fmt.Println(args...) }

// TempDir implements [testing.TB].
func (t *T) TempDir() string {
	dir, err := os.MkdirTemp(t.dir, "")
	check(err)
	return dir
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

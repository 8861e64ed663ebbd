package main

import (
	"slices"
	"testing"

	"github.com/grid/grid/task/tasktest"
)

func TestSort(t *testing.T) {
	got, err := tasktest.Rows(t, Sort, tasktest.Text("pear\nApple\n\npear\n10\n9\npea"))
	if want := []string{"", "10", "9", "Apple", "pea", "pear", "pear"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

package main

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/grid/grid/task/tasktest"
)

func TestWordCount(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	text := string(readme) + "no\u00a0break\u2003wide\vspaces"
	want := map[string]int{}
	for _, word := range strings.Fields(text) {
		want[word]++
	}

	rows, err := tasktest.Rows(t, WordCount, tasktest.Text(text))
	got := map[string]int{}
	for _, row := range rows {
		got[row.Key] = row.Value
	}
	if err != nil || len(rows) != len(want) || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

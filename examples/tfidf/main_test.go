package main

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/task/tasktest"
)

func TestTFIDF(t *testing.T) {
	files, err := filepath.Glob("../../docs/[a-c]*.md")
	if err != nil {
		t.Fatal(err)
	}
	size, counts := map[string]int{}, map[string]map[string]int{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for word := range strings.FieldsSeq(string(text)) {
			if size[file]++; counts[word] == nil {
				counts[word] = map[string]int{}
			}
			counts[word][file]++
		}
	}
	var want []Score
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		for _, file := range slices.Sorted(maps.Keys(counts[word])) {
			frequency := float64(counts[word][file]) / float64(size[file])
			want = append(want, Score{word, file, frequency * math.Log(float64(len(files))/float64(len(counts[word])))})
		}
	}

	got, err := tasktest.Rows(t, TFIDF, tasktest.Files(files...), tasktest.Steps(Tasks))
	if err != nil || len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %d scores, %v; they are not the %d wanted", len(got), err, len(want))
	}
}

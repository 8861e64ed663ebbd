package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/task"
	"github.com/grid/grid/task/tasktest"
)

func TestTopWords(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	var text strings.Builder
	for range 20_000 {
		word := fmt.Sprint("w", random.IntN(1+random.IntN(2000)))
		counts[word]++
		text.WriteString(word + "\n")
	}
	words := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(words, func(a, b string) int { return counts[b] - counts[a] })
	var want []task.Entry[string, int]
	for _, word := range words[:100] {
		want = append(want, task.Entry[string, int]{Key: word, Value: counts[word]})
	}

	if got, err := tasktest.Rows(t, TopWords, tasktest.Text(text.String())); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

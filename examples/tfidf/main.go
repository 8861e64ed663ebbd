// Tfidf scores how typical each word is of each file. Its flow builds an inverted index while it
// counts the files, and then weighs the index.
//
//	gridctl submit ./examples/tfidf tfidf --input docs --output scores.csv
package main

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var (
	Index = task.MapReduce("index", occurrences, postings)
	Sizes = task.MapReduce("sizes", words, task.SumByKey).Combine(task.Add)
	Weigh = task.Transform("weigh", weigh).With(sizes)
	TFIDF = task.FlowRows("tfidf", tfidf)
)

var Tasks = task.Set{Index, Sizes, Weigh, TFIDF}

func main() { Tasks.Serve() }

func tfidf(ctx context.Context, _ struct{}) (scores task.Dataset[Score], err error) {
	var index task.Dataset[task.Entry[string, []Posting]]
	var indexErr error
	var indexing sync.WaitGroup
	indexing.Go(func() { index, indexErr = task.RunRows(ctx, Index, task.Input) })
	counted, err := task.RunRows(ctx, Sizes, task.Input)
	if indexing.Wait(); err != nil || indexErr != nil {
		return scores, cmp.Or(err, indexErr)
	}
	files, err := counted.Collect(ctx)
	if err != nil {
		return scores, err
	}
	return task.RunRows(ctx, Weigh, index, task.Arg(files))
}

// A Posting is how often a word occurs in a file.
type Posting struct {
	File  string `json:"file"`
	Count int    `json:"count"`
}

type Score struct {
	Word  string  `json:"word"`
	File  string  `json:"file"`
	Score float64 `json:"score"`
}

func occurrences(ctx context.Context, line string, emit func(string, string)) error {
	file, _ := job.Source(ctx)
	for word := range task.Words(line) {
		emit(word, file)
	}
	return nil
}

func postings(_ context.Context, _ string, files iter.Seq[string]) (list []Posting, _ error) {
	counts := map[string]int{}
	for file := range files {
		counts[file]++
	}
	for _, file := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Posting{file, counts[file]})
	}
	return list, nil
}

func words(ctx context.Context, line string, emit func(string, int)) error {
	return occurrences(ctx, line, func(_, file string) { emit(file, 1) })
}

// sizes is how many words each file has.
var sizes = task.Setup(func(_ context.Context, files []task.Entry[string, int]) (map[string]int, error) {
	byName := map[string]int{}
	for _, file := range files {
		byName[file.Key] = file.Value
	}
	return byName, nil
})

func weigh(ctx context.Context, word task.Entry[string, []Posting], emit func(Score)) error {
	size := sizes.Get(ctx)
	rarity := math.Log(float64(len(size)) / float64(len(word.Value)))
	for _, p := range word.Value {
		emit(Score{word.Key, p.File, float64(p.Count) / float64(size[p.File]) * rarity})
	}
	return nil
}

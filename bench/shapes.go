package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/grid/grid/bench/tasks"
)

// A shape is an input whose lines are counted by key.
type shape struct {
	name, task string
	format     string
	header     string
	lines      func(*rand.Rand) func(n int) (line, key string)
}

var shapes = []shape{
	{"short keys", "words", "lines", "", words(200_000, func(r *rand.Rand) string { return letters(r, 2+r.IntN(11)) })},
	{"long keys", "words", "lines", "", words(200_000, page)},
	{"non-ASCII keys", "words", "lines", "", words(200_000, city)},
	{"no combiner", "uncombined", "lines", "", words(200_000, func(r *rand.Rand) string { return letters(r, 2+r.IntN(11)) })},
	{"no combiner, 90% under one key", "uncombined", "lines", "", skewed},
	{"all keys distinct", "words", "lines", "", distinct},
	{"CSV", "visits", "csv", visitHeader, visits(func(v tasks.Visit) string { return v.City })},
	{"CSV, struct keys", "stops", "csv", visitHeader, visits(func(v tasks.Visit) string {
		return fmt.Sprintf(`{"city":%q,"hour":%d}`, v.City, 10+v.User%14)
	})},
	{"nested JSON into structs", "orders", "jsonl", "", nested},
	{"nested JSON into maps", "fields", "jsonl", "", nested},
	{"nested JSON, whole records shuffled", "gathered", "jsonl", "", nested},
}

const visitHeader = "user,city,page,spent\n"

func page(r *rand.Rand) string {
	return "https://shop.example/catalog/department/" + letters(r, 20+r.IntN(100))
}

func city(r *rand.Rand) string {
	first := []rune{'а', 'α', '一'}[r.IntN(3)]
	name := make([]rune, 3+r.IntN(7))
	for i := range name {
		name[i] = first + rune(r.IntN(24))
	}
	return string(name)
}

// pool returns a function that picks among n things, following Zipf's law.
func pool(r *rand.Rand, n int, thing func(*rand.Rand) string) func() string {
	things := make([]string, n)
	for i := range things {
		things[i] = thing(r)
	}
	zipf := rand.NewZipf(r, 1.0001, 1, uint64(n-1))
	return func() string { return things[zipf.Uint64()] }
}

func words(n int, word func(*rand.Rand) string) func(*rand.Rand) func(int) (string, string) {
	return func(r *rand.Rand) func(int) (string, string) {
		next := pool(r, n, word)
		return func(int) (string, string) { w := next(); return w, w }
	}
}

func skewed(r *rand.Rand) func(int) (string, string) {
	return func(int) (string, string) {
		word := "popular"
		if r.IntN(10) == 0 {
			word = letters(r, 4)
		}
		return word, word
	}
}

func distinct(r *rand.Rand) func(int) (string, string) {
	return func(int) (string, string) { word := letters(r, 24); return word, word }
}

func visits(key func(tasks.Visit) string) func(*rand.Rand) func(int) (string, string) {
	return func(r *rand.Rand) func(int) (string, string) {
		cities := pool(r, 5000, city)
		return func(int) (string, string) {
			v := tasks.Visit{User: r.IntN(1e6), City: cities(), Page: "/" + letters(r, 12), Spent: float64(r.IntN(1e5)) / 100}
			return fmt.Sprintf(`%d,%s,"%s",%.2f`, v.User, v.City, v.Page, v.Spent), key(v)
		}
	}
}

func nested(r *rand.Rand) func(int) (string, string) {
	cities := pool(r, 5000, city)
	return func(id int) (string, string) {
		order := tasks.NewOrder(id, cities())
		line, _ := json.Marshal(order) // it always encodes
		return string(line), order.Address.City
	}
}

// generate writes size bytes. The order of the answer's keys as text is also their natural one.
func (s shape) generate(random *rand.Rand, size int, input, answer *bufio.Writer) {
	put(input, "%s", s.header)
	counts, next := map[string]int{}, s.lines(random)
	for n, written := 0, 0; written < size; n++ {
		line, key := next(n)
		put(input, "%s\n", line)
		counts[key]++
		written += len(line) + 1
	}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		put(answer, "%s\t%d\n", key, counts[key])
	}
}

// fileShapes times each shape, large and small, on a node that is running.
func fileShapes(ctx context.Context, l *lab) error {
	out := filepath.Join(l.temp, "out.txt")
	return l.withEmptyHome(func(_ string, command func(...string) *exec.Cmd) error {
		for i, shape := range shapes {
			large, largeErr := l.sample(fmt.Sprint("shape", i), l.scaled(100_000_000), shape.generate)
			small, smallErr := l.sample(fmt.Sprint("shape", i), 100_000, shape.generate)
			if err := errors.Join(largeErr, smallErr); err != nil {
				return err
			}
			submit := func(s sample) (float64, error) {
				took, err := timed(command("submit", l.bin.Path("plugin"), shape.task, "--input", s.path, "--input-format", shape.format, "--output", out))
				if err != nil {
					return 0, err
				}
				return took.Seconds(), s.check(out)
			}
			err := l.repeat(ctx, func() error {
				long, largeErr := submit(large)
				short, smallErr := submit(small)
				l.record(shape.name, "MB/s", large.bytes/1e6/long)
				l.record(shape.name+", 100 KB", "ms", short*1e3)
				return errors.Join(largeErr, smallErr)
			})
			if err != nil {
				return fmt.Errorf("%s: %w", shape.name, err)
			}
		}
		return nil
	})
}

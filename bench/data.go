package main

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/grid/grid/internal/output"
)

// A sample is a generated input, and the hash of the right answer as text.
type sample struct {
	path   string
	bytes  float64
	answer string
}

// A generator writes an input, and the answer that it has worked out without Grid.
type generator func(random *rand.Rand, size int, input, answer *bufio.Writer)

// sample returns an input, generating it unless it is kept from before.
func (l *lab) sample(name string, size int, generate generator) (s sample, err error) {
	s.path = filepath.Join(l.data, fmt.Sprintf("%s-%d.txt", name, size))
	answerPath := s.path + ".answer"
	if _, missing := os.Stat(answerPath); missing != nil {
		sum := sha256.New()
		err = errors.Join(os.MkdirAll(l.data, 0o755), output.WriteFile(s.path, func(w io.Writer) error {
			input, answer := bufio.NewWriterSize(w, 1<<20), bufio.NewWriter(sum)
			generate(rand.New(rand.NewPCG(1, uint64(size))), size, input, answer)
			return errors.Join(input.Flush(), answer.Flush())
		}))
		if err == nil {
			err = os.WriteFile(answerPath, fmt.Appendf(nil, "%x", sum.Sum(nil)), 0o644)
		}
	}
	answer, readErr := os.ReadFile(answerPath)
	info, statErr := os.Stat(s.path)
	if err := errors.Join(err, readErr, statErr); err != nil {
		return s, err
	}
	s.bytes, s.answer = float64(info.Size()), string(answer)
	return s, nil
}

// check compares an output with the answer, and removes it. It is a file, or a folder of parts as Spark writes.
func (s sample) check(path string) error {
	defer os.RemoveAll(path) //nolint:errcheck // temporary
	parts, _ := filepath.Glob(filepath.Join(path, "part-*"))
	if len(parts) == 0 {
		parts = []string{path}
	}
	sum := sha256.New()
	for _, part := range parts {
		f, err := os.Open(part)
		if err != nil {
			return err
		}
		_, err = io.Copy(sum, f)
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != s.answer {
		return fmt.Errorf("%w for %s", errWrong, filepath.Base(s.path))
	}
	return nil
}

// put ignores the error, which a bufio.Writer keeps for Flush.
func put(w *bufio.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func letters(random *rand.Rand, n int) string {
	word := make([]byte, n)
	for i := range word {
		word[i] = byte('a' + random.IntN(26))
	}
	return string(word)
}

// zipfWords writes size bytes of text, whose 200,000 words of 2 to 12 letters follow Zipf's law.
func zipfWords(random *rand.Rand, size int, input, answer *bufio.Writer) {
	counts := zipfText(random, size, input)
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		put(answer, "%s\t%d\n", word, counts[word])
	}
}

// zipfTop is zipfWords with the hundred most frequent as the answer.
func zipfTop(random *rand.Rand, size int, input, answer *bufio.Writer) {
	counts := zipfText(random, size, input)
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for _, word := range words[:min(100, len(words))] {
		put(answer, "%s\t%d\n", word, counts[word])
	}
}

func zipfText(random *rand.Rand, size int, input *bufio.Writer) map[string]int {
	words := make([]string, 200_000)
	for i := range words {
		words[i] = letters(random, 2+random.IntN(11))
	}
	zipf := rand.NewZipf(random, 1.0001, 1, uint64(len(words)-1))
	counts := map[string]int{}
	for written := 0; written < size; {
		for i := range 12 {
			word := words[zipf.Uint64()]
			counts[word]++
			put(input, "%s%c", word, " \n"[i/11])
			written += len(word) + 1
		}
	}
	return counts
}

// orders writes size rows of CSV, for a tenth as many customers. The answer is their join.
func orders(random *rand.Rand, size int, input, answer *bufio.Writer) {
	counts, cents := make([]int, size/10), make([]int, size/10)
	put(input, "id,customer,product,cents\n")
	for id := range size {
		customer, amount := random.IntN(len(counts)), random.IntN(100_000)
		put(input, "%d,%d,%s,%d\n", id, customer, letters(random, 8), amount)
		counts[customer]++
		cents[customer] += amount
	}
	for id := range counts {
		put(answer, `{"id":%d,"name":"customer %[1]d","orders":%d,"cents":%d}`+"\n", id, counts[id], cents[id])
	}
}

func customers(random *rand.Rand, size int, input, _ *bufio.Writer) {
	put(input, "id,name\n")
	for _, id := range random.Perm(size) {
		put(input, "%d,customer %[1]d\n", id)
	}
}

// randomLines writes size lines of 100 bytes.
func randomLines(random *rand.Rand, size int, input, answer *bufio.Writer) {
	lines := make([]string, size)
	for i := range lines {
		lines[i] = letters(random, 99)
		put(input, "%s\n", lines[i])
	}
	slices.Sort(lines)
	for _, line := range lines {
		put(answer, "%s\n", line)
	}
}

// distinctWords writes size different words, one to a line of 100 bytes, in a scrambled order.
func distinctWords(_ *rand.Rand, size int, input, answer *bufio.Writer) {
	const prime = 2_147_483_647 // stepping by it visits every number below size once
	const padding = "-abcdefghijklmnopqrstuvwxyz-abcdefghijklmnopqrstuvwxyz-abcdefghijklmnopqrstuvwxyz-abcdefg"
	for i := range size {
		put(input, "%010d%s\n", i*prime%size, padding)
		put(answer, "%010d%s\t1\n", i, padding)
	}
}

// measurements writes size temperatures from 400 stations.
func measurements(random *rand.Rand, size int, input, answer *bufio.Writer) {
	type station struct{ min, max, sum, count int }
	names := make([]string, 400)
	for i := range names {
		names[i] = letters(random, 4+random.IntN(10))
	}
	stations := map[string]*station{}
	for range size {
		name, tenths := names[random.IntN(len(names))], random.IntN(1999)-999
		put(input, "%s;%.1f\n", name, float64(tenths)/10)
		if stations[name] == nil {
			stations[name] = &station{min: tenths, max: tenths}
		}
		s := stations[name]
		*s = station{min(s.min, tenths), max(s.max, tenths), s.sum + tenths, s.count + 1}
	}
	for _, name := range slices.Sorted(maps.Keys(stations)) {
		s := stations[name]
		mean := math.Floor(float64(s.sum)/float64(s.count) + 0.5)
		put(answer, "%s\t{\"min\":%v,\"mean\":%v,\"max\":%v}\n", name, float64(s.min)/10, mean/10, float64(s.max)/10)
	}
}

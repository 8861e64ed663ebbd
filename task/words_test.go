package task

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func checkWords(t rapid.TB, s string) {
	t.Helper()
	if got, want := slices.Collect(Words(s)), strings.Fields(s); !slices.Equal(got, want) {
		t.Fatalf("Words(%q) = %q, want %q", s, got, want)
	}
}

func TestWordsMatchesFields(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		" ", "\t", "\r\n", "\u0085", "\u00a0", "\u2003", "\u3000", "\u200b", "a", "word", "é", "語", "😀",
		"\x00", "\x85", "\xa0", "\xc2", "\xe2\x80", "\xf0", strings.Repeat("x", 61), strings.Repeat(" ", 61),
	})
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(piece, 0, 80).Draw(t, "pieces"), "")
		for i := range len(s) + 1 {
			checkWords(t, s[i:])
		}
	})
}

func TestWordsKnowsEverySpaceAtEveryOffset(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		if r > 0xFF && !unicode.IsSpace(r) {
			continue
		}
		for n := range 67 {
			checkWords(t, strings.Repeat("a", n)+string(r)+"b")
			checkWords(t, strings.Repeat("a", n)+string([]byte{byte(r)}))
		}
	}
}

func TestWordsStopsEarlyAndDoesNotAllocate(t *testing.T) {
	var last string
	allocs := testing.AllocsPerRun(10, func() {
		for last = range Words("one two three") {
			if last == "two" {
				break
			}
		}
	})
	if last != "two" || allocs != 0 {
		t.Errorf("stopped at %q after %v allocations, want two and none", last, allocs)
	}
}

func BenchmarkWords(b *testing.B) {
	lines, size := make([]string, 20_000), 0
	for i := range lines {
		for range 5 + rand.IntN(15) {
			lines[i] += "abcdefghijk"[:1+rand.IntN(11)] + " "
		}
		size += len(lines[i])
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		if letters(lines) == 0 {
			b.Fatal("no words")
		}
	}
}

func letters(lines []string) (n int) {
	for _, line := range lines {
		for word := range Words(line) {
			n += len(word)
		}
	}
	return n
}

package terminal

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"pgregory.net/rapid"
)

func TestStyles(t *testing.T) {
	const text = "é\x1b[2J\x7f\u009b\u202e\t\xff\ra\r\n"
	for style, want := range map[Style]string{
		Text: `é\x1b[2J\x7f\u009b\u202e` + "\t" + `\xff\ra` + "\r\n",
		Cell: `é\x1b[2J\x7f\u009b\u202e\t\xff\ra\r\n`,
	} {
		if got := string(style.Append(nil, []byte(text))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestJSONKeepsItsValue(t *testing.T) {
	const want = "\x1b\x7f\u009b\u2066é"
	encoded, _ := json.Marshal(want)
	shown := JSON.Append(nil, encoded)
	var got string
	if err := json.Unmarshal(shown, &got); err != nil || got != want || bytes.ContainsFunc(shown, drives) {
		t.Errorf("%q reads as %q, error %v", shown, got, err)
	}
}

func textOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(s []string) string { return strings.Join(s, "") })
}

func TestWritesMayEndAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := textOf("a", "\r", "\n", "\x1b", "\u009b", "\xc2", "\x9b", "\u202e", "語", "🙂", "\xf0\x9f").Draw(t, "text")
		var got strings.Builder
		g := &guard{to: &got}
		for left := []byte(text); len(left) > 0; {
			n, _ := g.Write(left[:rapid.IntRange(1, len(left)).Draw(t, "size")])
			left = left[n:]
		}
		if err := g.Close(); err != nil || got.String() != Escape(text) || !utf8.ValidString(got.String()) {
			t.Fatalf("got %q, error %v; want %q", &got, err, Escape(text))
		}
	})
}

func TestWrappingFitsAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := textOf("a", "word", " ", "語", "e\u0301", "🙂").Draw(t, "text"), rapid.IntRange(3, 12).Draw(t, "width")
		var joined string
		for rest := []byte(text); len(rest) > 0; {
			var line []byte
			line, rest = Cut(rest, width)
			shown := string(line)
			if joined += shown; len(rest) > 0 {
				shown += Continued
			}
			if len(line) == 0 || uniseg.StringWidth(shown) > width {
				t.Fatalf("a line is %q", shown)
			}
		}
		if joined != text {
			t.Fatalf("the lines make %q", joined)
		}
	})
}

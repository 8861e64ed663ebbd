package input

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/grid/grid/internal/block"
)

func TestJSONDocumentsBecomeLines(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.json", `[{"a": 1.50},[2], 3]`, "{\"a\": 1.50}\n[2]\n3\n"},
		{"a.json", "[\r\n {\r\n  \"a\": \" x \"\r\n },\r\n\r\n {}\r\n]\r\n[{}]", "\n{\"a\": \" x \"}\n\n\n\n{}\n\n{}\n"},
		{"a.json", " [ ] ", ""},
		{"a", "{\n\"a\":1\n}\n{\n}", "{\"a\":1}\n\n\n{}\n"},
		{"a.json", "{} \n{}", "{} \n{}"},
		{"a.jsonl", "[{},{}]\n", "[{},{}]\n"},
	} {
		s, err := Open(writeFile(t, filepath.Join(t.TempDir(), c.name), c.text), nil, Options{Records: true})
		if err != nil {
			t.Fatal(err)
		}
		_, texts, err := drain(s)
		if got := strings.Join(texts, ""); err != nil || got != c.want || s.Layout().Format != block.JSONL || s.InPlace() != (got == c.text) {
			t.Errorf("%+v: got %q as %s, in place %v, error %v", c, got, s.Layout().Format, s.InPlace(), err)
		}
	}
}

func TestUnfoldingDoesNotDependOnReads(t *testing.T) {
	got, err := io.ReadAll(newUnfolder(iotest.OneByteReader(strings.NewReader("[\n\n1\n,\n\n{\n}\n,\n2\n]"))))
	if want := "\n\n1\n\n\n{}\n\n\n2\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestJSONDocumentRefusals(t *testing.T) {
	text := strings.NewReader
	long := gzipped(t, "["+strings.Repeat("{},", block.TargetSize)+"{}]")
	for _, c := range []struct {
		in   io.Reader
		want string
	}{
		{text("[\n{},\n{\"a\":\n oops}]"), "stdin:4: invalid JSON at byte 14 of the file"},
		{text("[\n{}\n{}]"), "stdin:3: invalid JSON"},
		{text("[\n{},\n]"), "stdin:2: invalid JSON"},
		{text("[\n{},\n{}"), "stdin:3: invalid JSON"},
		{text("[{}]\n]"), "stdin:2: invalid JSON"},
		{text(long[:len(long)-4]), "stdin: the compressed data is cut short"},
		{io.MultiReader(text("[{},\n\""), endless('x')), "the record is longer than the limit"},
	} {
		s, err := Open(Stdin, c.in, Options{Format: JSON})
		if err == nil {
			_, _, err = drain(s)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

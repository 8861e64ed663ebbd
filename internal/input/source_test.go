package input

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/limit"
)

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(text)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return out.String()
}

// drain returns the source's blocks and their text, and closes it.
func drain(s *Source) (blocks []block.Block, texts []string, err error) {
	for {
		b, data, err := s.Next()
		if errors.Is(err, io.EOF) {
			return blocks, texts, s.Close()
		}
		if err != nil {
			return nil, nil, errors.Join(err, s.Close())
		}
		blocks, texts = append(blocks, b), append(texts, string(data))
	}
}

func TestBlocksJoinToTheDecodedText(t *testing.T) {
	const text = "Zoë\r\n\nlast"
	long := "a\n" + strings.Repeat("x", 10<<20) + "\n" + strings.Repeat("b\n", 1<<20)
	zipped := string(zstd.EncodeTo(nil, []byte(text)))
	for name, c := range map[string]struct {
		content, encoding, want string
		inPlace                 bool
	}{
		"empty":            {"", "", "", true},
		"only a BOM":       {"\ufeff", "", "", true},
		"plain":            {text, "", text, true},
		"BOM":              {"\ufeff" + text, "", text, true},
		"long line":        {long, "", long, true},
		"bad UTF-8":        {"Zo\xeb", "utf-8", "Zo\xeb", true},
		"bytes":            {"\xff\xfea", "bytes", "\xff\xfea", true},
		"UTF-16LE":         {"\xff\xfeZ\x00\xeb\x00", "", "Zë", false},
		"UTF-16BE":         {"\xfe\xff\x00Z\x00o", "", "Zo", false},
		"Latin-1":          {"Zo\xeb", "latin1", "Zoë", false},
		"BOM beats option": {"\ufeff" + text, "latin1", text, false},
		"gzip":             {gzipped(t, "\ufeff"+long), "", long, false},
		"two gzip members": {gzipped(t, "a") + gzipped(t, "b"), "", "ab", false},
		"zstd":             {zipped, "", text, false},
		"skippable frame":  {"\x50\x2a\x4d\x18\x00\x00\x00\x00" + zipped, "", text, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := Open(writeFile(t, filepath.Join(t.TempDir(), "in"), c.content), nil, Options{Encoding: c.encoding})
			if err != nil {
				t.Fatal(err)
			}
			blocks, texts, err := drain(s)
			if got := strings.Join(texts, ""); err != nil || got != c.want || s.InPlace() != c.inPlace {
				t.Fatalf("got %.40q, in place %v, error %v; want %.40q, %v", got, s.InPlace(), err, c.want, c.inPlace)
			}
			for _, b := range blocks {
				if err := b.Read(strings.NewReader(c.content), make([]byte, b.Size)); c.inPlace && err != nil {
					t.Errorf("block %+v is not in the file: %v", b, err)
				}
			}
		})
	}
}

func TestBlocksEndAtRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOf(rapid.SampledFrom([]string{
			"a,b\n", "\n", "5\" pipe,x\r\n", "\"two\nlines\",x\n", "x, \"say \"\"\n\"\"\"\n", "\"a\" b\",\"\n\"\n",
		})).Draw(t, "rows")
		starts, text := map[int64]int64{}, "" // the line of each offset at which a row starts
		for _, row := range append(rows, "no,newline") {
			starts[int64(len(text))] = int64(1 + strings.Count(text, "\n"))
			text += row
		}
		s, err := Open(Stdin, iotest.OneByteReader(strings.NewReader(text)), Options{Format: block.CSV, Delimiter: ','})
		if err != nil {
			t.Fatal(err)
		}
		s.blockSize = rapid.IntRange(1, 40).Draw(t, "size")
		blocks, texts, err := drain(s)
		if err != nil || strings.Join(texts, "") != text {
			t.Fatalf("got %q, %v", texts, err)
		}
		for _, b := range blocks {
			if b.Line != starts[b.Offset] {
				t.Fatalf("block %+v does not start at a row, or has the wrong line", b)
			}
		}
	})
}

func TestFormat(t *testing.T) {
	for _, c := range []struct {
		name, head string
		opts       Options
		want       block.Format
	}{
		{"a.CSV.GZ", "", Options{}, block.CSV},
		{"a.tsv.zst", "", Options{}, TSV},
		{"a.ndjson", "", Options{}, block.JSONL},
		{"a.csv", "", Options{Format: block.Lines}, block.Lines},
		{"a.log", "{}", Options{}, block.Lines},
		{"a.log", "\n {}", Options{Records: true}, block.JSONL},
		{"a.json", "[\n {}]", Options{Records: true}, block.JSONL},
		{"a.log", "[id],b", Options{Records: true}, block.CSV},
	} {
		if got := c.opts.format(c.name, c.head); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// endless repeats one byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestRefusals(t *testing.T) {
	text, csv := strings.NewReader, Options{Format: block.CSV}
	zipped := gzipped(t, strings.Repeat("some words\n", 1000))
	for _, c := range []struct {
		in   io.Reader
		opts Options
		want string
	}{
		{text(zipped[:5]), Options{}, "stdin: the compressed data is cut short"},
		{text(zipped[:len(zipped)-4]), Options{}, "stdin: the compressed data is cut short"},
		{bytes.NewReader(zstd.EncodeTo(nil, []byte("some words"))[:12]), Options{}, "stdin: the compressed data is cut short"},
		{io.MultiReader(text("a\n"), iotest.ErrReader(errors.New("bad disk"))), Options{}, "stdin: bad disk"},
		{text("a,b\n1,2\n3,\"4\n5,6\n"), csv, "stdin:3: a quoted field is never closed"},
		{text("\n\"a,b\n"), csv, "stdin:2: a quoted field is never closed"},
		{io.MultiReader(text("a\n\""), endless('\n')), csv, "stdin:2: a quoted field is never closed"},
		{io.MultiReader(text("a\n"), io.LimitReader(endless('x'), limit.Line+1), text("\n")), Options{}, "stdin:2: the record is longer than the limit of 64 MiB"},
		{endless('x'), csv, "stdin:1: no CSV header ends within the first 1 MiB"},
		{text("a,b\r1,2\r\n"), csv, "line ends are mixed"},
		{text(strings.Repeat("a\r", block.TargetSize) + "b\n"), Options{}, "save it with one kind of line end"},
		{text(""), Options{Format: block.Rows}, "unknown --input-format"},
		{text(""), Options{Delimiter: '"'}, "--delimiter cannot be"},
		{text(""), Options{Encoding: "klingon"}, "unknown --encoding"},
		{text(""), Options{Decimal: "dot"}, "unknown --decimal"},
		{text(""), Options{DateOrder: "ymd"}, "unknown --date-order"},
	} {
		s, err := Open(Stdin, c.in, c.opts)
		if err == nil {
			_, _, err = drain(s)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestLongestRecordFits(t *testing.T) {
	s, err := Open(Stdin, io.MultiReader(io.LimitReader(endless('x'), limit.Line), strings.NewReader("\r\nb")), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if b, _, err := s.Next(); err != nil || b.Size != limit.Line+2 {
		t.Errorf("got %+v, %v", b, err)
	}
}

func BenchmarkCut(b *testing.B) {
	for name, content := range map[string]string{
		"lines.txt":  strings.Repeat("the quick brown fox jumps over the lazy dog\n", 1<<20),
		"plain.csv":  strings.Repeat("1234,Ann Smith,12.5,2024-01-31,true\n", 1<<20),
		"quoted.csv": strings.Repeat("1234,\"Smith, Ann\",12.5,2024-01-31,true\n", 1<<20),
		"small.csv":  strings.Repeat("1234,Ann Smith,12.5,2024-01-31,true\n", 20),
	} {
		b.Run(name, func(b *testing.B) {
			path := writeFile(b, filepath.Join(b.TempDir(), name), content)
			b.SetBytes(int64(len(content)))
			b.ReportAllocs()
			for b.Loop() {
				s, err := Open(path, nil, Options{})
				for err == nil {
					_, _, err = s.Next()
				}
				if !errors.Is(err, io.EOF) || s.Close() != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

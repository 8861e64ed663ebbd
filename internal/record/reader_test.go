package record

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/input"
)

// A stored source is a span and the bytes of its blocks.
type stored struct {
	block.Span
	text string
}

// store cuts text as the client would.
func store(text string, opts input.Options) (stored, error) {
	source, err := input.Open(input.Stdin, strings.NewReader(text), opts)
	if err != nil {
		return stored{}, err
	}
	s := stored{Span: block.Span{Source: "in", Layout: source.Layout()}}
	for {
		b, data, err := source.Next()
		if errors.Is(err, io.EOF) {
			return s, source.Close()
		}
		if err != nil {
			return stored{}, err
		}
		b.Offset = int64(len(s.text))
		s.Blocks, s.text = append(s.Blocks, b), s.text+string(data)
	}
}

// records returns the records of s and their lines.
func records[T any](s stored) (all []T, lines []int64, err error) {
	r, err := NewReader[T]()
	for _, b := range s.Blocks {
		if err == nil {
			err = r.Read(&s.Span, b, []byte(s.text[b.Offset:][:b.Size]), func(record T) error {
				all, lines = append(all, record), append(lines, r.Line())
				return nil
			})
		}
	}
	return all, lines, err
}

func read[T any](text string, opts input.Options) ([]T, error) {
	s, err := store(text, opts)
	if err != nil {
		return nil, err
	}
	all, _, err := records[T](s)
	return all, err
}

func expect[T any](t *testing.T, text string, opts input.Options, want ...T) {
	t.Helper()
	if got, err := read[T](text, opts); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%q:\n got %+v, %v\nwant %+v", text, got, err, want)
	}
}

func refuse[T any](t *testing.T, text string, opts input.Options, want string) {
	t.Helper()
	_, err := read[T](text, opts)
	if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("%q:\n got %v\nwant %s", text, err, want)
	}
}

var (
	asLines = input.Options{}
	asCSV   = input.Options{Format: block.CSV}
	asJSONL = input.Options{Format: block.JSONL}
)

func TestLines(t *testing.T) {
	type word string
	expect[string](t, "", asLines)
	expect(t, "a\r\n\n\r\nb\rc\nlast", asLines, "a", "", "", "b\rc", "last")
	expect(t, "a\r\rb\r", asLines, "a", "", "b")
	expect[word](t, "h,i\n\"a\nb\",c\n", asCSV, "h,i", `"a`, `b",c`)
	expect(t, "a\nb\x00\x00\n", asLines, "a", "b\x00\x00")
	expect(t, "stray\x00\n", asLines, "stray\x00")
	expect(t, "\x00\xff\n", input.Options{Encoding: "bytes"}, "\x00\xff")
	refuse[string](t, "ok\nZo\xeb\n", asLines, "in:2: byte 0xeb is not valid UTF-8; name the file's encoding")
	if _, err := store("\x1f\x04\n\x00\x1f\x04\n\x00", asLines); !strings.HasPrefix(fmt.Sprint(err), "stdin:1: the text starts with NUL bytes") {
		t.Errorf("UTF-16 without a mark: got %v", err)
	}
}

func TestYieldStopsTheReader(t *testing.T) {
	r, err := NewReader[string]()
	if err != nil {
		t.Fatal(err)
	}
	span, stop := &block.Span{Layout: block.Layout{Format: block.Lines}}, errors.New("stop")
	err = r.Read(span, block.Block{Line: 10}, []byte("a\nb\nc\n"), func(line string) error {
		return map[string]error{"b": stop}[line]
	})
	if err != stop || r.Line() != 11 {
		t.Errorf("got %v at line %d", err, r.Line())
	}
}

func TestTypeThatIsNoRecord(t *testing.T) {
	if _, err := NewReader[chan int](); err == nil {
		t.Error("a channel was accepted")
	}
}

func TestTaskOutput(t *testing.T) {
	type entry struct {
		Key   string `json:"key"`
		Value int    `json:"value"`
	}
	var data []byte
	for i, key := range []string{"a", "b"} {
		data = msgp.AppendString(msgp.AppendString(msgp.AppendMapHeader(data, 2), "key"), key)
		data = msgp.AppendInt(msgp.AppendString(data, "value"), 100+100*i)
	}
	output := func(format block.Format) stored {
		return stored{block.Span{Source: "out", Layout: block.Layout{Format: format}, Blocks: []block.Block{{Size: len(data), Line: 7}}}, string(data)}
	}
	for got, want := range map[string]string{
		fmt.Sprint(records[entry](output(block.Pairs))):         "[{a 100} {b 200}] [7 8] <nil>",
		fmt.Sprint(records[int](output(block.Pairs))):           "[100 200] [7 8] <nil>",
		fmt.Sprint(records[int8](output(block.Pairs))):          "[100] [7] out:8: ",
		fmt.Sprint(records[map[string]any](output(block.Rows))): "[map[key:a value:100] map[key:b value:200]] [7 8] <nil>",
	} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	type sale struct {
		ID    int
		Name  string
		Price float64
		Paid  bool
	}
	b.Run("short lines", benchmark[string](asLines, "", "1234567\n"))
	b.Run("prose", benchmark[string](asLines, "", "the quick brown fox jumps over the lazy dog\n"))
	b.Run("csv", benchmark[sale](asCSV, "id,name,price,paid\n", "123456,Ann Smith,1234.5,true\n"))
	b.Run("csv map", benchmark[map[string]string](asCSV, "id,name,price,paid\n", "123456,Ann Smith,1234.5,true\n"))
	b.Run("jsonl", benchmark[sale](asJSONL, "", `{"id":123456,"name":"Ann Smith","price":1234.5,"paid":true}`+"\n"))
}

func benchmark[T any](opts input.Options, header, row string) func(*testing.B) {
	return func(b *testing.B) {
		s, err := store(header+strings.Repeat(row, (block.TargetSize-len(header))/len(row)), opts)
		r, typeErr := NewReader[T]()
		if err := errors.Join(err, typeErr); err != nil {
			b.Fatal(err)
		}
		data, count := []byte(s.text), 0
		b.SetBytes(int64(len(data)))
		b.ReportAllocs()
		for b.Loop() {
			if err := r.Read(&s.Span, s.Blocks[0], data, func(T) error { count++; return nil }); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(count), "ns/record")
	}
}

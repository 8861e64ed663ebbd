package record

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/record/sheet"
)

// inBlocksOf returns s cut anew, at the last record boundary within each stretch of about the size.
func inBlocksOf(s stored, size int) stored {
	s.Blocks = nil
	newline := s.Layout.Newline()
	for offset, reach := 0, size; offset < len(s.text); reach += size {
		ahead := s.text[offset:min(reach, len(s.text))]
		end := strings.LastIndexByte(ahead, newline) + 1
		if reach >= len(s.text) {
			end = len(ahead)
		} else if s.Layout.Format == block.CSV {
			end, _ = sheet.Boundary(&s.Layout, ahead)
		}
		if end > 0 {
			line := 1 + strings.Count(s.text[:offset], string(newline))
			s.Blocks, offset = append(s.Blocks, block.Block{Offset: int64(offset), Size: end, Line: int64(line)}), offset+end
		}
	}
	return s
}

// wantSameInAnyBlocks lets a faulty source fail in either way: a block is checked before it is read.
func wantSameInAnyBlocks[T any](t *testing.T, s stored, size uint8) {
	want, wantLines, wantErr := records[T](inBlocksOf(s, len(s.text)))
	got, lines, err := records[T](inBlocksOf(s, 1+int(size)))
	if (err == nil) != (wantErr == nil) || err == nil && fmt.Sprint(got, lines) != fmt.Sprint(want, wantLines) {
		t.Fatalf("in blocks: %v on lines %v, %v; whole: %v on lines %v, %v", got, lines, err, want, wantLines, wantErr)
	}
}

type typedRow struct {
	N int
	F float64
	B bool
	T time.Time
	D time.Duration
	S string
}

// FuzzAnyBlocks holds that text of any format has the same records wherever it is cut.
func FuzzAnyBlocks(f *testing.F) {
	for _, text := range []string{
		"Title\n\nn;f;b;t;d;s\r\n1;2,5;yes;31/01/2024;1:30:00;\"a\nb\"\r\n;;;;;\n2;;;;;x",
		"n\tf\tb\tt\td\ts\r1\t\t\t\t\t\r", "{\"n\":1,\"t\":\"2024-01-31\"}\n\n{\"s\":\"x\",\"d\":\"1s\"}\r\n", "[{\"n\":1},\n{\"f\":2}]",
		"a\nb\n\x00\x00\n", "ab\n\x00c\nd\x00\n",
	} {
		f.Add(text, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if s, err := store(text, input.Options{Records: true}); err == nil {
			wantSameInAnyBlocks[string](t, s, size)
			wantSameInAnyBlocks[map[string]any](t, s, size)
			wantSameInAnyBlocks[typedRow](t, s, size)
		}
	})
}

// FuzzJSONLines holds that a line which is read is JSON, and has the value that encoding/json gives it.
func FuzzJSONLines(f *testing.F) {
	for _, text := range []string{`{"a":[1,2.5,"x\u00e9",null,true],"b":{}}` + "\r\n\n 7 \n", `{"n":18446744073709551615}`, `{"a":1,"a":2}`, `1e400`, `{} {}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := store(text, input.Options{Format: block.JSONL})
		if err != nil {
			return
		}
		values, at, err := records[any](s)
		lines := strings.Split(s.text, string(s.Layout.Newline()))
		for i, value := range values {
			again, writeErr := json.Marshal(value)
			var got, want any
			if writeErr != nil || json.Unmarshal(again, &got) != nil || json.Unmarshal([]byte(strings.TrimSpace(lines[at[i]-1])), &want) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("line %d, %q, is read as %#v", at[i], lines[at[i]-1], value)
			}
			lines[at[i]-1] = ""
		}
		if left := strings.TrimSpace(strings.Join(lines, "")); err == nil && left != "" {
			t.Fatalf("%q was passed over", left)
		}
	})
}

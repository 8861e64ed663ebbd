package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/grid/grid/internal/block"
)

// cutInto returns the blocks of text, which arrives byte by byte and is cut at about the size.
func cutInto(text string, size uint8, opts Options) (blocks []block.Block, texts []string, layout block.Layout, err error) {
	s, err := Open(Stdin, iotest.OneByteReader(strings.NewReader(text)), opts)
	if err != nil {
		return nil, nil, layout, err
	}
	s.blockSize = 1 + int(size)
	blocks, texts, err = drain(s)
	return blocks, texts, s.Layout(), err
}

// FuzzBlocks holds that blocks of any size join to the same text or fail alike, and say where they are.
func FuzzBlocks(f *testing.F) {
	formats := []block.Format{"", block.Lines, block.CSV, TSV, block.JSONL}
	for _, text := range []string{"a,b\r\n\"c\n\"\"d\",e\nf", "\ufeffa\rb\r", "{\"a\":1}\n\n{}", "\xff\xfea\x00\n\x00", "a\n\"b\nc\n", "[{},\n{}]"} {
		for format := range formats {
			f.Add(text, uint8(2), uint8(format))
		}
	}
	f.Fuzz(func(t *testing.T, text string, size, format uint8) {
		opts := Options{Format: formats[int(format)%len(formats)], Records: true}
		blocks, texts, layout, err := cutInto(text, size, opts)
		_, large, _, largeErr := cutInto(text, 255, opts)
		if fmt.Sprint(err) != fmt.Sprint(largeErr) || strings.Join(texts, "") != strings.Join(large, "") {
			t.Fatalf("small blocks: %q, %v; large ones: %q, %v", texts, err, large, largeErr)
		}
		line, newline := int64(1), string(layout.Newline())
		for i, b := range blocks {
			last := i == len(blocks)-1
			if b.Line != line || b.Check([]byte(texts[i])) != nil || !last && (!strings.HasSuffix(texts[i], newline) || blocks[i+1].Offset != b.Offset+int64(b.Size)) {
				t.Fatalf("block %d of %q is %+v", i, texts, b)
			}
			line += int64(strings.Count(texts[i], newline))
		}
	})
}

// FuzzJSONArray holds that an array becomes one line for each element that encoding/json finds,
// and that what it finds malformed is refused.
func FuzzJSONArray(f *testing.F) {
	for _, text := range []string{`[{"a":1},{"b":[2,"]"]}]`, "[\n {\n  \"a\" : \" x\\n\"\r\n },\n [[]], 1e5, null\n]\n", "[]", "[1,]", "[{}", "[1 2]", "[1]]"} {
		f.Add(text, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if !strings.HasPrefix(text, "[") {
			return
		}
		_, texts, _, err := cutInto(text, size, Options{Format: JSON})
		want, wantErr := modelElements(text)
		got := slices.DeleteFunc(strings.Split(strings.Join(texts, ""), "\n"), func(line string) bool { return line == "" })
		if (err == nil) != (wantErr == nil) || err == nil && !slices.EqualFunc(got, want, sameJSON) {
			t.Fatalf("got %q, %v; want %s, %v", got, err, want, wantErr)
		}
	})
}

// modelElements returns the elements of each outermost array, and any other outermost value.
func modelElements(text string) (all []json.RawMessage, err error) {
	for d := json.NewDecoder(strings.NewReader(text)); strings.Trim(text[d.InputOffset():], " \t\r\n") != ""; {
		var value json.RawMessage
		if err := d.Decode(&value); err != nil {
			return nil, err
		}
		elements := []json.RawMessage{value}
		if value[0] == '[' {
			elements = nil
			err = json.Unmarshal(value, &elements)
		}
		all = append(all, elements...)
	}
	return all, err
}

func sameJSON(got string, want json.RawMessage) bool {
	var a, b bytes.Buffer
	return json.Compact(&a, []byte(got)) == nil && json.Compact(&b, want) == nil && a.String() == b.String()
}

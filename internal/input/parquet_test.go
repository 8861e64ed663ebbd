package input

import (
	"errors"
	"strings"
	"testing"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/output"
)

type numbered struct{ Row int64 }

func numberedFile(t *testing.T, count int) string {
	t.Helper()
	rows := make([]numbered, count)
	for i := range rows {
		rows[i].Row = int64(i + 1)
	}
	var file strings.Builder
	if err := output.Write(&file, output.Of(rows), output.Options{Format: output.Parquet}); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestParquetBlocksAreNumberedByRow(t *testing.T) {
	t.Chdir(t.TempDir())
	file := numberedFile(t, 1000)
	for _, name := range []string{writeFile(t, "part-0", file), writeFile(t, "a.csv.gz", gzipped(t, file)), Stdin} {
		s, err := Open(name, strings.NewReader(file), Options{})
		if err != nil {
			t.Fatal(err)
		}
		blocks, texts, err := drain(s)
		if err != nil || len(blocks) < 2 || s.InPlace() || !s.Layout().Parquet {
			t.Fatalf("%s: got %d blocks of %+v, %v", name, len(blocks), s.Layout(), err)
		}
		rows, _ := codec.For[numbered]()
		for i, b := range blocks {
			var first numbered
			if _, err := rows.Decode([]byte(texts[i]), &first); errors.Join(err, b.Check([]byte(texts[i]))) != nil || first.Row != b.Line {
				t.Errorf("%s: the block at line %d starts with row %d: %v", name, b.Line, first.Row, err)
			}
		}
	}
}

func TestParquetRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	file := numberedFile(t, 1000)
	for _, c := range []struct {
		content string
		opts    Options
		want    string
	}{
		{file, Options{}.For(true), "a.parquet: a Parquet file has columns, not lines"},
		{file[:len(file)-1], Options{}, "a.parquet: the Parquet file is cut short"},
		{"", Options{}, "a.parquet: the Parquet file is cut short"},
		{"id\n1\n", Options{}, "a.parquet: this is not a Parquet file"},
		{file[:100] + "damage" + file[106:], Options{}, `a.parquet:1: column "Row": the file is damaged`},
	} {
		s, err := Open(writeFile(t, "a.parquet", c.content), nil, c.opts)
		if err == nil {
			_, _, err = drain(s)
		}
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestSparkFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"_SUCCESS", "_common_metadata", "_committed_42", ".part-0.crc", "_notes", "part-0"} {
		writeFile(t, "out/"+name, "")
	}
	for _, pattern := range []string{"out", "out/*"} {
		if got, err := Expand([]string{pattern}); err != nil || strings.Join(got, " ") != "out/_notes out/part-0" {
			t.Errorf("%s: got %q, %v", pattern, got, err)
		}
	}
	s, err := Open("out/_SUCCESS", nil, Options{Format: Parquet})
	var blocks []block.Block
	if err == nil {
		blocks, _, err = drain(s)
	}
	if err != nil || len(blocks) > 0 {
		t.Errorf("a marker that is named: got %d blocks, %v", len(blocks), err)
	}
}

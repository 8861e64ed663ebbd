package viewfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"
)

func snapshotOf(t *testing.T, data []byte, size int) Snapshot {
	t.Helper()
	path := filepath.Join(t.TempDir(), "link")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return Snapshot{Path: path, Size: int64(size)}
}

// readAll keeps the records of earlier pages while it reads later ones.
func readAll(s Snapshot) (records []Record, err error) {
	r, err := s.Open()
	if err != nil {
		return nil, err
	}
	for {
		p, err := r.Next()
		if errors.Is(err, io.EOF) {
			return records, r.Close()
		}
		records = append(records, drain(&p)...)
		if err := errors.Join(err, p.Err()); err != nil {
			return records, errors.Join(err, r.Close())
		}
	}
}

func TestEntriesOfAnySizeCrossPagesWhole(t *testing.T) {
	const fillsAPage = pageSize - headerSize - 1
	var want []Record
	for i, size := range []int{0, 4 * pageSize, fillsAPage - 5, 9, fillsAPage, fillsAPage + 1, pageSize / 2, pageSize / 2, 0} {
		want = append(want, Record{Key: strconv.Itoa(i), Value: bytes.Repeat([]byte{byte(i)}, size)})
	}
	data := pageOf(want...).Data
	got, err := readAll(snapshotOf(t, append(data, "half of a later append"...), len(data)))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the %d records read are not the %d written: %v", len(got), len(want), err)
	}
}

func TestOpenRemovesTheLink(t *testing.T) {
	data := pageOf(Record{Key: "k"}).Data
	s := snapshotOf(t, data, len(data))
	if _, err := readAll(s); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Open(); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("second Open: %v", err)
	}
}

func TestBadFilesAreErrors(t *testing.T) {
	data := pageOf(Record{Key: "a"}, Record{Key: "b"}).Data
	for name, c := range map[string]struct {
		data []byte
		size int
		want error
	}{
		"empty file":            {nil, len(data), io.ErrUnexpectedEOF},
		"file lacks an entry":   {data[:len(data)/2], len(data), io.ErrUnexpectedEOF},
		"size splits an entry":  {data, len(data) - 1, ErrMalformed},
		"size splits a header":  {data, 3, ErrMalformed},
		"lengths are gigabytes": {bytes.Repeat([]byte{0xFF}, 100), 100, ErrMalformed},
	} {
		if _, err := readAll(snapshotOf(t, c.data, c.size)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

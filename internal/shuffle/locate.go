package shuffle

import (
	"bytes"
	"encoding/binary"
	"sort"

	"github.com/grid/grid/internal/jobfile"
)

// Locate returns the extents of a sorter's file that hold exactly the keys in
// r: one for each run that has any. A missing or truncated file is an error.
func Locate(path string, runs []Run, r Range) ([]Extent, error) {
	file, err := jobfile.Open(path)
	if err != nil {
		return nil, err
	}
	var readErr error
	src, err := newSource(file, &readErr)
	if err != nil {
		return nil, err
	}
	defer src.close()

	// A head as long as a bound is all it takes to compare a key with it.
	maxHead := max(len(r.Lo), len(r.Hi))
	c := cursor{span: span{source: src}, maxHead: maxHead, buf: make([]byte, maxHead+4<<10)}
	var extents []Extent
	for _, run := range runs {
		if !src.holds(run.Offset, run.Size+int64(run.Marks)*markSize) {
			break
		}
		start, end := run.Offset, run.Offset+run.Size
		if len(r.Lo) > 0 {
			start = search(&c, run, r.Lo)
		}
		if len(r.Hi) > 0 {
			end = search(&c, run, r.Hi)
		}
		if start < end {
			extents = append(extents, Extent{Path: path, Offset: start, Size: end - start})
		}
	}
	if readErr != nil {
		return nil, readErr
	}
	return extents, nil
}

// search returns the offset of the first group of a run whose key is bound or
// later, or else the end of the run's groups.
func search(c *cursor, run Run, bound []byte) int64 {
	c.end = run.Offset + run.Size
	reached := func() bool { return c.kind == keyItem && bytes.Compare(c.head, bound) >= 0 }
	i := sort.Search(run.Marks, func(i int) bool {
		c.seek(readMark(c.source, run, i))
		return reached()
	})
	if i == 0 {
		return run.Offset
	}
	// A group that starts a stride or more after a mark has the next mark, so
	// the scan is short even where one key has most of the values.
	from := readMark(c.source, run, i-1)
	for c.seek(from); c.kind != noItem && c.at+c.size < from+markStride; {
		at := c.at + c.size
		if c.step(); reached() {
			return at
		}
	}
	return readMark(c.source, run, i)
}

// readMark returns mark i of a run. The one after the last is the end of its groups.
func readMark(src *source, run Run, i int) int64 {
	end := run.Offset + run.Size
	at := end + int64(i)*markSize
	var mark [markSize]byte
	if i == run.Marks || !src.read(mark[:], at) {
		return end
	}
	offset := int64(binary.LittleEndian.Uint64(mark[:]))
	if offset < run.Offset || offset >= end {
		src.fail(at, errDamaged)
		return end
	}
	return offset
}

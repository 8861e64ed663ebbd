package shuffle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
)

var (
	errTruncated = errors.New("the file is truncated")
	errDamaged   = errors.New("the extent is truncated or damaged")
)

// A source is an open file of runs. Its readers share one place for the first
// error, so that their loops need not carry it.
type source struct {
	file *os.File
	size int64
	err  *error
}

// newSource takes over the file.
func newSource(file *os.File, firstErr *error) (*source, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &source{file, info.Size(), firstErr}, nil
}

func (s *source) close() { _ = s.file.Close() } // it was only read

func (s *source) fail(at int64, err error) {
	if *s.err == nil {
		*s.err = fmt.Errorf("%s: byte %d: %w", s.file.Name(), at, err)
	}
}

// holds reports whether the file has size bytes at an offset, and fails if not.
func (s *source) holds(at, size int64) bool {
	if at < 0 || size < 0 || size > s.size-at {
		s.fail(s.size, errTruncated)
		return false
	}
	return true
}

// read reports whether it filled dst.
func (s *source) read(dst []byte, at int64) bool {
	_, err := s.file.ReadAt(dst, at)
	if errors.Is(err, io.EOF) {
		err = errTruncated
	}
	if err != nil {
		s.fail(at, err)
	}
	return err == nil
}

// A span is where the content of an item lies.
type span struct {
	source   *source
	at, size int64
}

// compareSpans is bytes.Compare for contents too long to hold.
func compareSpans(x, y span) int {
	const step = 32 << 10
	buf := borrow(2 * step)
	defer giveBack(buf)
	for done, shared := int64(0), min(x.size, y.size); done < shared; done += step {
		n := min(step, shared-done)
		left, right := buf[:n], buf[step:step+n]
		if !x.source.read(left, x.at+done) || !y.source.read(right, y.at+done) {
			return 0
		}
		if order := bytes.Compare(left, right); order != 0 {
			return order
		}
	}
	return cmp.Compare(x.size, y.size)
}

// A cursor steps through the items of an extent. It holds only the head of a
// long item, so that a merge of many huge keys stays within its budget.
type cursor struct {
	span // of the current item
	kind itemKind
	head []byte // the item's first maxHead bytes, valid until the next step

	maxHead          int
	end              int64
	buf              []byte // holds maxHead bytes or more, or the whole extent
	bufStart, bufEnd int64
}

// cursor returns one that is at the first key of some groups. Its buffer is borrowed.
func (s *source) cursor(at, size int64, readSize int) cursor {
	buf := borrow(min(readSize, powerOfTwo(int(size))))
	c := cursor{span: span{source: s}, maxHead: readSize / 2, end: at + size, buf: buf}
	c.seek(at)
	return c
}

// seek moves to the group that starts at an offset before the end.
func (c *cursor) seek(at int64) {
	c.at, c.size, c.kind, c.bufEnd = at, 0, noItem, 0
	if c.step(); c.kind == valueItem {
		c.fail()
	}
}

// step moves to the next item.
func (c *cursor) step() {
	at, previous := c.at+c.size, c.kind
	c.kind = noItem
	if at == c.end && previous != keyItem || !c.load(at, maxTagSize) {
		return
	}
	kind, size, tagSize := parseTag(c.buf[at-c.bufStart : c.bufEnd-c.bufStart])
	c.at, c.size = at+int64(tagSize), int64(size)
	if tagSize <= 0 || c.size > c.end-c.at || kind == keyItem && previous == keyItem {
		c.fail()
		return
	}
	if size = min(size, c.maxHead); c.load(c.at, size) {
		c.kind, c.head = kind, c.buf[c.at-c.bufStart:][:size]
	}
}

func (c *cursor) fail() {
	c.kind = noItem
	c.source.fail(c.at, errDamaged)
}

// load reports whether buf has n bytes from an offset, or all that are left.
func (c *cursor) load(at int64, n int) bool {
	return at+int64(n) <= c.bufEnd || c.refill(at)
}

func (c *cursor) refill(at int64) bool {
	if c.bufEnd == c.end {
		return true
	}
	c.bufStart, c.bufEnd = at, min(at+int64(len(c.buf)), c.end)
	return c.source.read(c.buf[:c.bufEnd-at], at)
}

// whole reports whether head is all of the item.
func (c *cursor) whole() bool { return int64(len(c.head)) == c.size }

// content returns the item, valid until the next step.
func (c *cursor) content() []byte {
	if c.whole() {
		return c.head
	}
	content := make([]byte, c.size)
	c.source.read(content, c.at)
	return content
}

package view

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"os"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/grid/grid/internal/viewfile"
)

const (
	minMapping = 64 << 10

	// Marks at most markGap apart share a write of at most markSpan bytes: copying
	// what lies between them is cheaper than another system call.
	markGap  = 2 << 10
	markSpan = 256 << 10
)

// links numbers the files and snapshots of all tables, so that no name is used twice.
var links atomic.Uint64

// A file holds a table's entries. It appears on disk with its first one.
type file struct {
	dir    string
	id     uint64
	deaths []int64 // the offsets of the superseded entries, as they died
	handle *os.File
	size   int64
	// mapping reaches past the end of the file, so that few appends have to replace
	// it. Only its first size bytes may be touched.
	mapping []byte
}

func (f *file) entry(offset int64) viewfile.Entry {
	return f.mapping[offset:f.size]
}

// entries yields every entry, cut to its size, with its offset.
func (f *file) entries() iter.Seq2[int64, viewfile.Entry] {
	return func(yield func(int64, viewfile.Entry) bool) {
		for offset := int64(0); offset < f.size; {
			e := f.entry(offset)
			size := e.Size()
			if !yield(offset, e[:size]) {
				return
			}
			offset += int64(size)
		}
	}
}

// append adds whole entries, and invalidates all slices of the mapping.
func (f *file) append(data []byte) (err error) {
	if len(data) == 0 {
		return nil
	}
	if f.handle == nil {
		if f.handle, err = os.CreateTemp(f.dir, "*.view"); err != nil {
			return err
		}
		f.id = links.Add(1)
	}
	if _, err := f.handle.WriteAt(data, f.size); err != nil {
		return err
	}
	size := f.size + int64(len(data))
	if err := f.cover(size); err != nil {
		return err
	}
	f.size = size
	return nil
}

// cover makes the mapping at least size bytes long.
func (f *file) cover(size int64) error {
	if size <= int64(len(f.mapping)) {
		return nil
	}
	length := max(minMapping, 1<<bits.Len64(uint64(size)))
	mapping, err := unix.Mmap(int(f.handle.Fd()), 0, length, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("map %d bytes of %s: %w", length, f.handle.Name(), err)
	}
	err = f.unmap()
	f.mapping = mapping
	return err
}

func (f *file) unmap() error {
	if f.mapping == nil {
		return nil
	}
	return os.NewSyscallError("munmap", unix.Munmap(f.mapping))
}

// A mark says that the entry at offset was superseded at sequence.
type mark struct {
	offset   int64
	sequence uint64
}

// supersede writes the marks, using buffer as working memory. The bytes between
// marks that share a write are rewritten as they were, which no reader can notice.
func (f *file) supersede(marks []mark, buffer []byte) error {
	for _, m := range marks {
		f.deaths = append(f.deaths, m.offset)
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(a.offset, b.offset) })
	for len(marks) > 0 {
		n := neighbours(marks)
		start, end := marks[0].offset, marks[n-1].offset+viewfile.MarkSize
		buffer = append(buffer[:0], f.mapping[start:end]...)
		for _, m := range marks[:n] {
			viewfile.Entry(buffer[m.offset-start:]).Supersede(m.sequence)
		}
		if _, err := f.handle.WriteAt(buffer, start); err != nil {
			return err
		}
		marks = marks[n:]
	}
	return nil
}

// neighbours returns how many of the sorted marks share a write with the first.
func neighbours(marks []mark) int {
	n := 1
	for n < len(marks) && marks[n].offset-marks[n-1].offset <= markGap && marks[n].offset-marks[0].offset <= markSpan {
		n++
	}
	return n
}

// link gives the file another name, which keeps it on disk after remove.
func (f *file) link() (string, error) {
	path := fmt.Sprintf("%s.%d", f.handle.Name(), links.Add(1))
	return path, os.Link(f.handle.Name(), path)
}

// remove leaves f empty and off the disk.
func (f *file) remove() error {
	if f.handle == nil {
		return nil
	}
	err := errors.Join(f.unmap(), f.handle.Close(), os.Remove(f.handle.Name()))
	*f = file{dir: f.dir}
	return err
}

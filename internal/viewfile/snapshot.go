package viewfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/grid/grid/internal/jobfile"
)

// pageSize is large enough to hide the cost of a read, and small enough for the
// page to stay in the processor's cache until it has been scanned.
const pageSize = 256 << 10

// A Snapshot names the records that are live at stream position Position and
// unexpired at Now, among the first Size bytes of a file.
type Snapshot struct {
	// Path is a hard link made for one reader. Whoever holds the snapshot must
	// open it or remove the link. It is empty if there is nothing to read.
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Position uint64 `json:"position"`
	Now      int64  `json:"now"`
}

// Open opens the snapshot and removes its link, so that the disk space comes
// back however the reader ends. A snapshot can be opened once.
func (s Snapshot) Open() (*Reader, error) {
	if s.Path == "" && s.Size == 0 {
		return &Reader{snapshot: s}, nil
	}
	file, err := jobfile.Open(s.Path)
	if err != nil {
		return nil, fmt.Errorf("open view snapshot: %w", err)
	}
	// The node may have cleared the link away in the meantime.
	if err := jobfile.Remove(s.Path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, errors.Join(fmt.Errorf("open view snapshot: %w", err), file.Close())
	}
	return &Reader{snapshot: s, file: file}, nil
}

// A Reader reads a snapshot page by page.
type Reader struct {
	snapshot Snapshot
	file     *os.File // nil if there is nothing to read
	offset   int64
}

// Next returns the next page, or [io.EOF] after the last. A page may hold no
// live record. Its buffer is never reused, so records may be kept for ever.
func (r *Reader) Next() (Page, error) {
	if r.offset >= r.snapshot.Size {
		return Page{}, io.EOF
	}
	data, err := r.readEntries()
	if err != nil {
		return Page{}, fmt.Errorf("read view snapshot %s at byte %d: %w", r.snapshot.Path, r.offset, err)
	}
	r.offset += int64(len(data))
	return Page{Data: data, Position: r.snapshot.Position, Now: r.snapshot.Now}, nil
}

// Skip passes over whole entries of so many bytes.
func (r *Reader) Skip(bytes int64) { r.offset += bytes }

// Close releases the file. Pages stay valid.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// readEntries reads the entries that fit in a page, or one that is larger.
func (r *Reader) readEntries() ([]byte, error) {
	left := r.snapshot.Size - r.offset
	data, err := r.read(int(min(pageSize, left)))
	if err != nil {
		return nil, err
	}
	if n := wholeEntries(data); n > 0 {
		return data[:n], nil
	}
	size, _ := Entry(data).whole()
	if int64(size) > left {
		return nil, cutShort(size, left)
	}
	return r.read(size)
}

func (r *Reader) read(size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := r.file.ReadAt(data, r.offset)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // a short file must not pass for the end of the snapshot
	}
	return data, err
}

// wholeEntries returns how many bytes at the start of data are whole entries.
func wholeEntries(data []byte) int {
	n := 0
	for {
		size, ok := Entry(data[n:]).whole()
		if !ok {
			return n
		}
		n += size
	}
}

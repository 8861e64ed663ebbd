package coordinator

import (
	"fmt"
	"os"

	"github.com/grid/grid/internal/tempfile"
)

// spoolMemory is how many bytes of results a run keeps in memory.
const spoolMemory = 4 << 20

// A spool is an append-only sequence of bytes, whose older part is in an unlinked file.
type spool struct {
	dir     string
	file    *os.File
	spilled int64
	tail    []byte // never reused, so what read returns stays valid
}

type place struct {
	offset int64
	size   int
}

func (s *spool) append(data []byte) (place, error) {
	if len(s.tail) > 0 && len(s.tail)+len(data) > spoolMemory {
		if err := s.spill(); err != nil {
			return place{}, fmt.Errorf("keep the jobs' results: %w", err)
		}
	}
	p := place{s.spilled + int64(len(s.tail)), len(data)}
	s.tail = append(s.tail, data...)
	return p, nil
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = tempfile.Unnamed(s.dir, "results"); err != nil {
			return err
		}
	}
	if _, err := s.file.WriteAt(s.tail, s.spilled); err != nil {
		return err
	}
	s.spilled, s.tail = s.spilled+int64(len(s.tail)), nil
	return nil
}

func (s *spool) read(p place) ([]byte, error) {
	if p.offset >= s.spilled {
		return s.tail[p.offset-s.spilled:][:p.size:p.size], nil
	}
	data := make([]byte, p.size)
	if _, err := s.file.ReadAt(data, p.offset); err != nil {
		return nil, fmt.Errorf("read the jobs' results: %w", err)
	}
	return data, nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // its content is of no more use
	}
}

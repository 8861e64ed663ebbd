package input

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/parquet"
	"github.com/grid/grid/internal/tempfile"
)

// isParquet goes by content first, whatever the options say, since such a file makes no sense as text.
func (s *Source) isParquet(opts Options) bool {
	return parquet.Starts(s.text.head(parquet.HeadSize)) || opts.stated(s.name) == Parquet
}

func (s *Source) openParquet(opts Options) error {
	file, size, err := s.seekable()
	if err == nil {
		s.rows, err = parquet.NewReader(file, size)
	}
	if err != nil {
		return s.readError(err)
	}
	s.layout, s.inPlace = block.Layout{Format: block.Rows, Parquet: true}, false
	for _, name := range s.rows.Columns() {
		s.layout.Columns = append(s.layout.Columns, block.Column{Name: name})
	}
	if opts.Format == block.Lines && len(s.layout.Columns) > 0 {
		return fmt.Errorf("%s: %w", s.name, block.ErrParquetLines)
	}
	return nil
}

// seekable returns the source as a file, which Parquet needs because its schema is at the end.
// A stream is copied to a file with no name, so that not even a killed process leaves it behind.
func (s *Source) seekable() (file *os.File, size int64, err error) {
	if s.inPlace {
		size, err = s.file.Seek(0, io.SeekEnd)
		return s.file, size, err
	}
	if file, err = tempfile.Unnamed("", "grid-input-"); err != nil {
		return nil, 0, spoolError(err)
	}
	s.closers = append(s.closers, file)
	size, err = io.Copy(spoolWriter{file}, s.text.rest())
	return file, size, err
}

// A spoolWriter tells its errors from those of the source.
type spoolWriter struct{ file *os.File }

func (w spoolWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		return n, spoolError(err)
	}
	return n, nil
}

// spoolError drops the temporary path, which pathError would take for the source's own.
func spoolError(err error) error {
	return fmt.Errorf("keep a copy of the Parquet stream: %v; set TMPDIR to a folder with room", err)
}

// nextRows is Next for Parquet.
func (s *Source) nextRows() (_ block.Block, _ []byte, err error) {
	first, target := s.line, s.targetSize()
	for s.encoded = s.encoded[:0]; len(s.encoded) < target; s.line++ {
		s.encoded, err = s.rows.Append(s.encoded)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return block.Block{}, nil, s.errorAt(s.line, err)
		}
	}
	if len(s.encoded) == 0 {
		return block.Block{}, nil, io.EOF
	}
	b := block.Block{Offset: s.offset, Size: len(s.encoded), Line: first, Sum: block.Sum(s.encoded)}
	s.offset += int64(b.Size)
	return b, s.encoded, nil
}

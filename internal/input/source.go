// Package input turns users' files into blocks. It runs in the client.
//
// The blocks of a source, joined, are exactly its text after decompression and decoding, with
// any CSV title and header. Each ends at a record boundary, and the source's layout is all that
// package record needs to read any one of them. Records are not parsed or validated here:
// that is left to readers, which run in parallel. The exceptions to both are the sources that
// cannot be cut without being parsed: a JSON document is rewritten as JSON Lines, and Parquet as rows.
package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unsafe"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/parquet"
	"github.com/grid/grid/internal/record/sheet"
)

const firstBlockSize = 256

var errTooLong = fmt.Errorf("the record is longer than the limit of %d MiB; check that the file is text with one record a line", limit.Line>>20)

// A Source cuts one file, or standard input, into blocks.
type Source struct {
	name    string
	file    *os.File // nil for standard input
	text    *window
	closers []io.Closer
	layout  block.Layout
	inPlace bool

	rows    *parquet.Reader // nil for text
	encoded []byte          // its latest block

	blockSize    int
	preceding    int64
	offset, line int64 // of the next block
}

// Open opens the named file, or stdin if the name is Stdin, and works out its layout.
func Open(name string, stdin io.Reader, opts Options) (*Source, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	s := &Source{name: name, blockSize: block.TargetSize, preceding: opts.Preceding, line: 1}
	if err := s.start(stdin, opts); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Source) start(stdin io.Reader, opts Options) error {
	if s.name == Stdin {
		s.name, s.text = "stdin", newWindow(stdin, 0)
	} else if err := s.openFile(); err != nil {
		return pathError(s.name, err)
	}
	if err := s.decompress(); err != nil {
		return s.readError(err)
	}
	if isJobMarker(s.name) && len(s.text.head(1)) == 0 { // a shell's wildcard has named it
		opts.Format = block.Lines
	}
	if s.isParquet(opts) {
		return s.openParquet(opts)
	}
	if err := s.transcode(opts.Encoding); err != nil {
		return err
	}
	return s.describe(opts)
}

func (s *Source) openFile() error {
	f, err := os.Open(s.name)
	if err != nil {
		return err
	}
	s.file, s.closers = f, append(s.closers, f)
	info, err := f.Stat()
	if err != nil {
		return err
	}
	s.text = newWindow(f, info.Size())
	s.inPlace = info.Mode().IsRegular() && !isPrivate(s.name)
	return nil
}

// isPrivate reports whether a path may lead another process to other bytes.
func isPrivate(path string) bool {
	return path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}

// describe works out the layout from the start of the text.
func (s *Source) describe(opts Options) error {
	head, whole, err := s.peek(block.TargetSize)
	if err != nil {
		return err
	}
	l := &s.layout
	*l = block.Layout{Format: opts.format(s.name, head), Raw: opts.Encoding == rawEncoding}
	if opts.unfolds(s.name, head) {
		l.Format = block.JSONL
		s.filter(newUnfolder(s.text.rest()))
		return nil
	}
	// A carriage return in the last byte may be half of a CRLF.
	l.CR = !strings.Contains(head, "\n") && strings.Contains(head[:min(len(head), block.TargetSize-1)], "\r")
	if !l.Raw && startsWithNUL(head, l.Newline()) {
		return s.errorAt(1, errBinary)
	}
	switch l.Format {
	case TSV:
		l.Format, l.Delimiter = block.CSV, byte(cmp.Or(opts.Delimiter, '\t'))
	case block.CSV:
		l.Delimiter = byte(opts.Delimiter)
	default:
		return nil
	}
	if !whole {
		head = head[:strings.LastIndexByte(head, l.Newline())+1]
	}
	if err := sheet.Describe(l, head, block.Column{Decimal: opts.Decimal, DateOrder: opts.DateOrder}); err != nil {
		return s.errorAt(l.HeaderLine, err)
	}
	if !whole && len(l.Columns) == 0 {
		return s.errorAt(1, fmt.Errorf("no CSV header ends within the first %d MiB; if this is not CSV, pass --input-format", block.TargetSize>>20))
	}
	return nil
}

// Name returns what messages call the source.
func (s *Source) Name() string { return s.name }

// Layout returns what a reader must know about the source.
func (s *Source) Layout() block.Layout { return s.layout }

// InPlace reports whether the source is a regular file that holds its blocks as they are,
// each at its Offset, so that task processes can read the file itself.
func (s *Source) InPlace() bool { return s.inPlace }

// Next returns the next block and its bytes, which are valid until the next call.
// It returns io.EOF after the last block.
//
// Blocks start small and grow with the input, so that even a short list of slow records can be
// spread over many jobs.
func (s *Source) Next() (block.Block, []byte, error) {
	if s.rows != nil {
		return s.nextRows()
	}
	size, err := s.cut()
	if err != nil {
		return block.Block{}, nil, err
	}
	data := s.text.head(size)
	if s.layout.CR && bytes.IndexByte(data, '\n') >= 0 {
		return block.Block{}, nil, fmt.Errorf("%s: its first lines end in a carriage return alone and later ones in a line feed; save it with one kind of line end", s.name)
	}
	b := block.Block{Offset: s.offset, Size: size, Line: s.line, Sum: block.Sum(data)}
	s.offset, s.line = s.offset+int64(size), s.lineAt(size)
	s.text.discard(size)
	return b, data, nil
}

func (s *Source) targetSize() int {
	return int(min(int64(s.blockSize), max(firstBlockSize, (s.preceding+s.offset)/8)))
}

// cut returns the size of the next block, looking further ahead until a record ends.
func (s *Source) cut() (int, error) {
	// The last steps take in one byte more than the limit, and then the rest of a CRLF.
	for n := s.targetSize(); ; n = min(2*n, max(limit.Line, n)+1) {
		text, whole, err := s.peek(n)
		if err != nil {
			return 0, err
		}
		end, quote := s.boundary(text)
		tooLong := end == 0 && len(strings.TrimSuffix(text, "\r")) > limit.Line
		switch {
		case text == "":
			return 0, io.EOF
		case quote >= 0 && (whole || tooLong):
			return 0, s.errorAt(s.lineAt(quote), sheet.ErrUnclosed)
		case tooLong:
			return 0, s.errorAt(s.line, errTooLong)
		case whole:
			return len(text), nil
		case end > 0:
			return end, nil
		}
	}
}

// boundary is sheet.Boundary for any format.
func (s *Source) boundary(text string) (end, quote int) {
	if s.layout.Format == block.CSV {
		return sheet.Boundary(&s.layout, text)
	}
	return strings.LastIndexByte(text, s.layout.Newline()) + 1, -1
}

// peek returns up to n bytes of text, and whether that is all there is.
// The string shares the window's memory, so no part of it may be kept.
func (s *Source) peek(n int) (text string, whole bool, err error) {
	data := s.text.head(n)
	if err := s.text.failure(); err != nil {
		return "", false, s.readError(err)
	}
	return unsafe.String(unsafe.SliceData(data), len(data)), len(data) < n, nil
}

// lineAt returns the number of the line that is n bytes ahead.
func (s *Source) lineAt(n int) int64 {
	return s.line + int64(bytes.Count(s.text.head(n), []byte{s.layout.Newline()}))
}

func (s *Source) errorAt(line int64, err error) error {
	return fmt.Errorf("%s:%d: %w", s.name, line, err)
}

// Close releases the source. It leaves standard input open.
func (s *Source) Close() (err error) {
	for _, c := range s.closers {
		err = errors.Join(err, c.Close())
	}
	s.closers = nil
	return err
}

// Each hands over the blocks that are left.
func (s *Source) Each(ctx context.Context, do func(block.Block, []byte) error) error {
	for ctx.Err() == nil {
		b, data, err := s.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = do(b, data)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

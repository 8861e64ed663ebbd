// Package block describes bulk data: input files, datasets and task output.
//
// Such data is cut at record boundaries into blocks, so that each block can be read without the
// ones before it. A block carries a checksum, which turns a file that changed under a run, or a
// damaged copy, into an error. The types here are stored in dataset manifests.
package block

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"slices"
)

// TargetSize is the size at which a block is cut. A longer record makes a longer block.
const TargetSize = 1 << 20

// Format says how the records of a block are written.
type Format string

// The text formats hold UTF-8 with no byte order mark. The others hold task output.
const (
	Lines Format = "lines"
	CSV   Format = "csv" // with any delimiter
	JSONL Format = "jsonl"
	Rows  Format = "rows"  // msgpack values, back to back
	Pairs Format = "pairs" // msgpack maps of "key" and then "value", back to back
)

// Text reports whether blocks of this format hold the text of a user's file.
func (f Format) Text() bool { return f != Rows && f != Pairs }

// A Block is a whole number of records.
type Block struct {
	Offset int64  `json:"offset"` // in the span's file or blob
	Size   int    `json:"size"`
	Line   int64  `json:"line"` // of the first record in its source, from 1; a row number in task output
	Sum    uint32 `json:"sum"`
}

// A Span is consecutive blocks of one source that lie back to back in one file or blob.
type Span struct {
	Source  string  `json:"source"`            // the name that messages and job.Source give
	Ordinal int     `json:"ordinal,omitempty"` // among the spans of a run's input
	Layout  Layout  `json:"layout"`
	Path    string  `json:"path,omitempty"` // a file on the node's machine, or else
	Blob    string  `json:"blob,omitempty"` // a blob in the store, or else
	Data    []byte  `json:"data,omitempty"` // the bytes themselves, if they are a job's few rows
	Blocks  []Block `json:"blocks"`
}

// Size returns the number of bytes in the span's blocks.
func (s Span) Size() (n int64) {
	for _, b := range s.Blocks {
		n += int64(b.Size)
	}
	return n
}

// Size returns the number of bytes in all the spans.
func Size(spans []Span) (n int64) {
	for _, s := range spans {
		n += s.Size()
	}
	return n
}

// ErrChanged means that a block's bytes are not the ones that were cut.
var ErrChanged = errors.New("the data changed or was damaged after the run began")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Sum returns the checksum of a block's bytes.
func Sum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// Read fills data, which must have the block's size, from r and checks it.
func (b Block) Read(r io.ReaderAt, data []byte) error {
	n, err := r.ReadAt(data, b.Offset)
	if n < b.Size && !errors.Is(err, io.EOF) {
		return fmt.Errorf("read the block at line %d: %w", b.Line, err)
	}
	return b.Check(data[:n])
}

// Check returns [ErrChanged] unless data is the block's bytes.
func (b Block) Check(data []byte) error {
	if len(data) != b.Size || Sum(data) != b.Sum {
		return ErrChanged
	}
	return nil
}

// Each reads the blocks of a span that lies in a file. The bytes are valid only during the call.
func (s Span) Each(do func(Block, []byte) error) error {
	file, err := os.Open(s.Path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	return s.EachFrom(file, do)
}

// Files yields the blocks of spans that lie in files, each valid until the next.
func Files(spans []Span) iter.Seq2[[]byte, error] { return Contents(spans, Span.Each) }

// Contents is [Files] with another way to read a span.
func Contents(spans []Span, each func(Span, func(Block, []byte) error) error) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		stopped := errors.New("the reader has stopped")
		for _, span := range spans {
			err := each(span, func(_ Block, data []byte) error {
				if !yield(data, nil) {
					return stopped
				}
				return nil
			})
			if err != nil {
				if !errors.Is(err, stopped) {
					yield(nil, err)
				}
				return
			}
		}
	}
}

// Pick returns the nth block of the spans as a span of its own, or none past the last.
func Pick(spans []Span, n int) []Span {
	for _, span := range spans {
		if n < len(span.Blocks) {
			span.Blocks = span.Blocks[n : n+1]
			return []Span{span}
		}
		n -= len(span.Blocks)
	}
	return nil
}

// EachFrom is [Span.Each] for a file that is open already.
func (s Span) EachFrom(file io.ReaderAt, do func(Block, []byte) error) error {
	var data []byte
	for _, b := range s.Blocks {
		data = slices.Grow(data[:0], b.Size)[:b.Size]
		if err := b.Read(file, data); err != nil {
			return err
		}
		if err := do(b, data); err != nil {
			return err
		}
	}
	return nil
}

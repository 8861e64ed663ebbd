package output

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/tempfile"
)

const streamBlock = 64 << 10

// Stream is [Write] for rows that can be read only once, or may differ the second time.
// A format that must see all rows before it writes one keeps them in a temporary file.
func Stream[T any](w io.Writer, rows iter.Seq2[T, error], opts Options) error {
	return StreamBlocks(w, encode(rows), opts)
}

// StreamBlocks is [Stream] for rows that are encoded already.
func StreamBlocks(w io.Writer, blocks Rows, opts Options) error {
	if !opts.readsTwice() {
		opts.prompt = true
		return Write(w, blocks, opts)
	}
	file, err := tempfile.Unnamed("", "grid-rows")
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // temporary
	if err := spool(file, blocks); err != nil {
		return err
	}
	return Write(w, unspool(file), opts)
}

func (o Options) readsTwice() bool {
	return o.Format == Table || o.Format == Parquet || !o.Flat && (o.Format == CSV || o.Format == TSV)
}

func encode[T any](rows iter.Seq2[T, error]) Rows {
	return func(yield func([]byte, error) bool) {
		c, err := codec.For[T]()
		if err != nil {
			yield(nil, err)
			return
		}
		var block []byte
		for row, err := range rows {
			if err == nil {
				block, err = c.Append(block, &row)
			}
			if err != nil || len(block) >= streamBlock {
				if !yield(block, err) || err != nil {
					return
				}
				block = block[:0]
			}
		}
		yield(block, nil)
	}
}

func spool(w io.Writer, blocks Rows) error {
	for block, err := range blocks {
		if err == nil {
			_, err = w.Write(append(binary.AppendUvarint(nil, uint64(len(block))), block...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unspool(file io.ReaderAt) Rows {
	return func(yield func([]byte, error) bool) {
		r := bufio.NewReader(io.NewSectionReader(file, 0, 1<<62))
		var block []byte
		for {
			size, err := binary.ReadUvarint(r)
			if errors.Is(err, io.EOF) {
				return
			}
			if block = slices.Grow(block[:0], int(size))[:size]; err == nil {
				_, err = io.ReadFull(r, block)
			}
			if !yield(block, err) || err != nil {
				return
			}
		}
	}
}

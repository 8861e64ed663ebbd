package task

import (
	"cmp"
	"fmt"
	"os"
	"sync"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/jobfile"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
)

// A rowWriter writes a job's output rows to a file, in blocks.
type rowWriter[Row any] struct {
	form form[Row]
	file *os.File

	mu      sync.Mutex
	row     Row // keeps emit's argument off the heap
	buf     []byte
	blocks  []block.Block
	written int64 // bytes
	rows    int64
	flushed int64 // rows
	closed  bool
	err     error
}

// writeRows returns the rows that produce emits.
func writeRows[Row any](path string, format block.Format, row form[Row], produce func(*rowWriter[Row]) error) (protocol.Part, error) {
	file, err := jobfile.Create(path)
	if err != nil {
		return protocol.Part{}, err
	}
	defer file.Close() //nolint:errcheck // in case of a panic; close checks it otherwise

	w := &rowWriter[Row]{form: row, file: file}
	if err := cmp.Or(produce(w), w.close()); err != nil || w.rows == 0 {
		return protocol.Part{}, err
	}
	span := block.Span{Layout: block.Layout{Format: format}, Path: path, Blocks: w.blocks}
	return protocol.Part{Spans: []block.Span{span}, Rows: w.rows}, nil
}

func (w *rowWriter[Row]) emit(row Row) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		panic("task: emit after the job has ended")
	}
	if w.err != nil {
		return
	}
	before := len(w.buf)
	w.row = row
	w.rows++
	if w.buf, w.err = w.form.append(w.buf, &w.row); len(w.buf)-before > limit.Value {
		w.err = w.form.blame(fmt.Errorf("it takes more than the limit of %d MiB", limit.Value>>20))
	}
	if len(w.buf) >= block.TargetSize {
		w.flush()
	}
}

func (w *rowWriter[Row]) flush() {
	if w.err != nil || len(w.buf) == 0 {
		return
	}
	w.blocks = append(w.blocks, block.Block{Offset: w.written, Size: len(w.buf), Line: w.flushed + 1, Sum: block.Sum(w.buf)})
	_, w.err = w.file.Write(w.buf)
	w.written += int64(len(w.buf))
	w.buf, w.flushed = w.buf[:0], w.rows
}

func (w *rowWriter[Row]) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	w.closed = true
	return cmp.Or(w.err, w.file.Close())
}

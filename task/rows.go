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

// A rowOutput is how a task's rows are written.
type rowOutput[Row any] struct {
	format block.Format
	form   form[Row]
	top    *ranking[Row] // nil if all rows count
}

// A rowWriter writes a job's output rows to a file, in blocks.
type rowWriter[Row any] struct {
	form form[Row]
	file *os.File
	best *podium[Row] // or nil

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

// write returns the rows that produce emits.
func (o rowOutput[Row]) write(path string, produce func(*rowWriter[Row]) error) (protocol.Part, error) {
	file, err := jobfile.Create(path)
	if err != nil {
		return protocol.Part{}, err
	}
	defer file.Close() //nolint:errcheck // in case of a panic; close checks it otherwise

	w := &rowWriter[Row]{form: o.form, file: file}
	if o.top != nil {
		w.best = &podium[Row]{ranking: *o.top, form: o.form}
	}
	if err := cmp.Or(produce(w), w.close()); err != nil || w.rows == 0 {
		return protocol.Part{}, err
	}
	span := block.Span{Layout: block.Layout{Format: o.format}, Path: path, Blocks: w.blocks}
	return protocol.Part{Spans: []block.Span{span}, Rows: w.rows}, nil
}

func (w *rowWriter[Row]) emit(row Row) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.closed:
		panic("task: emit after the job has ended")
	case w.err != nil:
	case w.best != nil:
		w.err = w.best.offer(row)
	default:
		before := len(w.buf)
		w.row = row
		w.buf, w.err = w.form.append(w.buf, &w.row)
		w.added(len(w.buf) - before)
	}
}

// pass takes a row that is encoded already. Encoding it anew could change what an any holds.
func (w *rowWriter[Row]) pass(encoded []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.err != nil:
	case w.best != nil:
		w.err = w.best.offerEncoded(encoded)
	default:
		w.buf = append(w.buf, encoded...)
		w.added(len(encoded))
	}
	return w.err
}

func (w *rowWriter[Row]) added(size int) {
	if w.rows++; size > limit.Value {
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
	if w.best != nil {
		for _, e := range w.best.cull() {
			w.buf = append(w.buf, e.encoded...)
			w.added(len(e.encoded))
		}
	}
	w.flush()
	w.closed = true
	return cmp.Or(w.err, w.file.Close())
}

// A rowDraft is the [draft] of a rowWriter.
type rowDraft[Row any] struct {
	writer *rowWriter[Row]

	mu      sync.Mutex
	row     Row // keeps the rows off the heap
	encoded []byte
	ends    []int // of the rows in encoded
	err     error
}

func (d *rowDraft[Row]) emit(row Row) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.row = row; d.err == nil {
		d.encoded, d.err = d.writer.form.append(d.encoded, &d.row)
		d.ends = append(d.ends, len(d.encoded))
	}
	if best := d.writer.best; best != nil && d.err == nil && best.admits(row) {
		_, d.err = best.snapshot(row) // only to check it, which takes the row as it is now
	}
}

func (d *rowDraft[Row]) Commit() error {
	for i, start := 0, 0; i < len(d.ends) && d.err == nil; i++ {
		d.err, start = d.writer.pass(d.encoded[start:d.ends[i]]), d.ends[i]
	}
	d.Discard()
	return d.err
}

func (d *rowDraft[Row]) Discard() { d.encoded, d.ends = d.encoded[:0], d.ends[:0] }

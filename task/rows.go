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
		w.add(row)
	}
}

func (w *rowWriter[Row]) add(row Row) {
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
	if w.best != nil {
		w.best.cull()
		for i := 0; i < len(w.best.rows) && w.err == nil; i++ {
			w.add(w.best.rows[i])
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
	err     error
}

func (d *rowDraft[Row]) emit(row Row) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.row = row; d.err == nil {
		d.encoded, d.err = d.writer.form.append(d.encoded, &d.row)
	}
}

func (d *rowDraft[Row]) Commit() error {
	for rest := d.encoded; len(rest) > 0 && d.err == nil; {
		if rest, d.err = d.writer.form.codec.Decode(rest, &d.row); d.err == nil {
			d.writer.emit(d.row)
		}
	}
	d.Discard()
	return cmp.Or(d.err, d.writer.err)
}

func (d *rowDraft[Row]) Discard() { d.encoded = d.encoded[:0] }

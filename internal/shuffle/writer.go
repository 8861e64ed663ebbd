package shuffle

import (
	"encoding/binary"
	"errors"
	"os"

	"github.com/grid/grid/internal/jobfile"
)

// A writer writes runs to a file. It keeps its first error for endRun.
type writer struct {
	file     *os.File
	buf      []byte
	flushAt  int   // the size at which buf is written
	flushed  int64 // bytes before buf
	runStart int64
	marks    []byte
	nextMark int64
	lastKey  []byte
	sampler  sampler
	output   Output
	err      error
}

// newWriter returns a writer that takes a sixteenth of the budget at most.
func newWriter(file *os.File, budget int) *writer {
	return &writer{file: file, flushAt: min(budget/32, 256<<10), sampler: newSampler()}
}

func (w *writer) offset() int64 { return w.flushed + int64(len(w.buf)) }

// key starts a group. The key must not change until the group's last value is written.
func (w *writer) key(key []byte) {
	if at := w.offset(); at >= w.nextMark {
		w.marks = binary.LittleEndian.AppendUint64(w.marks, uint64(at))
		w.nextMark = at + markStride
	}
	w.lastKey = key
	w.item(keyItem, key)
}

func (w *writer) value(value []byte) {
	w.item(valueItem, value)
	w.output.Records++
	if written := w.output.Bytes + w.offset() - w.runStart; written > w.sampler.next {
		w.sampler.take(w.lastKey, written)
	}
}

func (w *writer) item(kind itemKind, content []byte) {
	w.buf = appendTag(w.buf, kind, len(content))
	if len(content) >= w.flushAt/2 {
		w.flush()
		w.write(content)
		return
	}
	if w.buf = append(w.buf, content...); len(w.buf) >= w.flushAt {
		w.flush()
	}
}

func (w *writer) flush() {
	w.write(w.buf)
	w.buf = w.buf[:0]
}

func (w *writer) write(b []byte) {
	if w.err == nil {
		_, w.err = w.file.Write(b)
	}
	w.flushed += int64(len(b))
}

// endRun ends a run of one group or more.
func (w *writer) endRun() error {
	run := Run{Offset: w.runStart, Size: w.offset() - w.runStart, Marks: len(w.marks) / markSize}
	w.output.Runs = append(w.output.Runs, run)
	w.output.Bytes += run.Size
	w.flush()
	w.write(w.marks)
	w.runStart, w.marks, w.nextMark, w.lastKey = w.flushed, w.marks[:0], 0, nil
	return w.err
}

// finish closes the file, whose last run must have been ended.
func (w *writer) finish() (Output, error) {
	w.output.Samples = w.sampler.samples()
	return w.output, errors.Join(w.err, w.file.Close())
}

// discard closes and removes the file. Its caller has a better error to report.
func (w *writer) discard() {
	_ = w.file.Close()
	_ = jobfile.Remove(w.file.Name())
}

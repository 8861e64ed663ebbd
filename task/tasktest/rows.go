package tasktest

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/task"
)

const budget = 32 << 20

// A RowTask is what task.MapReduce, task.Group and task.Transform return.
type RowTask[Row any] interface {
	task.Task
	Row() Row
}

// An Input is records for [Rows].
type Input struct {
	patterns []string
	text     string
	cache    string
}

// Text is input as if piped to gridctl: lines, or CSV or JSON Lines for a task that reads structs.
func Text(text string) Input { return Input{patterns: []string{input.Stdin}, text: text} }

// Files is input from files, folders and globs.
func Files(patterns ...string) Input { return Input{patterns: patterns} }

// Cache is input from one of the caches that [Caches] gives.
func Cache(name string) Input { return Input{cache: name} }

// Rows returns a task's rows, or the error that would have ended its run.
// Each block of the input is a job of its own.
func Rows[Row any](t testing.TB, task RowTask[Row], in Input, opts ...Option) ([]Row, error) {
	h := newHarness(t, task, opts)
	if h.err != nil {
		return nil, h.err
	}
	reads, err := h.cut(in)
	if err != nil {
		return nil, err
	}
	run := h.transform
	if h.task.Info.Kind == protocol.KindKeyed {
		run = h.mapReduce
	}
	spans, err := run(reads)
	if err != nil {
		return nil, err
	}
	return decodeRows[Row](spans)
}

func (h *harness) cut(in Input) (reads []protocol.ReadJob, err error) {
	if in.cache != "" {
		return h.scans(in.cache)
	}
	names, err := input.Expand(in.patterns)
	for _, name := range names {
		if err == nil {
			reads, err = h.cutSource(reads, name, strings.NewReader(in.text))
		}
	}
	return reads, err
}

func (h *harness) scans(name string) (reads []protocol.ReadJob, err error) {
	info, err := cacheop.Open(h.t.Context(), h.caches, name)
	for p := 0; err == nil && p < info.Partitions(); p++ {
		reads = append(reads, protocol.ReadJob{Cache: &cacheop.Scan{Cache: info.Pinned(), Partition: p}, Desk: h.newDesk()})
	}
	return reads, err
}

func (h *harness) cutSource(reads []protocol.ReadJob, name string, stdin io.Reader) ([]protocol.ReadJob, error) {
	source, err := input.Open(name, stdin, input.Options{}.For(h.task.Info.Lines))
	if err != nil {
		return nil, err
	}
	defer source.Close() //nolint:errcheck // only read
	for {
		b, data, err := source.Next()
		if errors.Is(err, io.EOF) {
			return reads, nil
		} else if err != nil {
			return nil, err
		}
		desk := h.newDesk()
		b.Offset = 0
		span := block.Span{Ordinal: len(reads), Source: source.Name(), Layout: source.Layout(), Path: filepath.Join(desk.Temp, "input"), Blocks: []block.Block{b}}
		if err := os.WriteFile(span.Path, data, 0o600); err != nil {
			return nil, err
		}
		reads = append(reads, protocol.ReadJob{Spans: []block.Span{span}, Desk: desk})
	}
}

func (h *harness) newDesk() protocol.Desk {
	dir := h.t.TempDir()
	return protocol.Desk{Output: filepath.Join(dir, "output"), Temp: dir, Budget: budget}
}

func (h *harness) transform(reads []protocol.ReadJob) (spans []block.Span, err error) {
	for i, read := range reads {
		part, err := call[protocol.Part](h, protocol.StepTransform, i, read)
		if err != nil {
			return nil, err
		}
		spans = append(spans, part.Spans...)
	}
	return spans, nil
}

func (h *harness) mapReduce(reads []protocol.ReadJob) ([]block.Span, error) {
	reduce := protocol.ReduceJob{Desk: h.newDesk()}
	for i, read := range reads {
		output, err := call[protocol.MapOutput](h, protocol.StepMap, i, read)
		if err != nil {
			return nil, err
		}
		extents, err := shuffle.Locate(output.File, output.Sorted.Runs, shuffle.Range{})
		if err != nil {
			return nil, err
		}
		reduce.Extents = append(reduce.Extents, extents...)
	}
	part, err := call[protocol.Part](h, protocol.StepReduce, 0, reduce)
	return part.Spans, err
}

func decodeRows[Row any](spans []block.Span) (rows []Row, err error) {
	decoder, err := codec.For[Row]()
	for _, span := range spans {
		err = errors.Join(err, span.Each(func(_ block.Block, data []byte) (err error) {
			for data = bytes.Clone(data); len(data) > 0 && err == nil; { // rows alias it
				var row Row
				data, err = decoder.Decode(data, &row)
				rows = append(rows, row)
			}
			return err
		}))
	}
	return rows, err
}

package tasktest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/protocol"
)

// An Input is records for a task.
type Input struct {
	patterns []string
	text     string
	cache    string
	right    *Input
}

// Text is input as if piped to gridctl: lines, or CSV or JSON Lines for a task that reads structs.
func Text(text string) Input { return Input{patterns: []string{input.Stdin}, text: text} }

// Files is input from files, folders and globs.
func Files(patterns ...string) Input { return Input{patterns: patterns} }

// Cache is input from one of the caches that [Caches] gives.
func Cache(name string) Input { return Input{cache: name} }

// Sides is the two inputs of a task.Join.
func Sides(left, right Input) Input {
	left.right = &right
	return left
}

// load gives the harness's task its input.
func (h *harness) load(in Input) (err error) {
	info := h.task.Info
	if info.Join != (in.right != nil) {
		return errors.New("tasktest: a join, and only a join, takes Sides")
	}
	var options input.Options
	if info.Kind != protocol.KindFlow {
		options = options.For(info.Lines)
	}
	if h.left, err = h.cut(in, options); err == nil && info.Join {
		h.right, err = h.cut(*in.right, input.Options{}.For(info.RightLines))
	}
	return err
}

func (h *harness) cut(in Input, options input.Options) (source protocol.Source, _ error) {
	if in.cache != "" {
		return protocol.Source{Caches: []string{in.cache}}, nil
	}
	names, err := input.Expand(in.patterns)
	for i := 0; i < len(names) && err == nil; i++ {
		var span block.Span
		span, err = h.copyOf(names[i], strings.NewReader(in.text), options)
		source.Spans = append(source.Spans, span)
	}
	return source, err
}

func (h *harness) copyOf(name string, stdin io.Reader, options input.Options) (block.Span, error) {
	source, err := input.Open(name, stdin, options)
	if err != nil {
		return block.Span{}, err
	}
	defer source.Close() //nolint:errcheck // only read
	span := block.Span{Source: source.Name(), Layout: source.Layout(), Path: filepath.Join(h.t.TempDir(), "input")}
	for content := []byte(nil); ; {
		b, data, err := source.Next()
		if errors.Is(err, io.EOF) {
			return span, os.WriteFile(span.Path, content, 0o600)
		} else if err != nil {
			return span, err
		}
		b.Offset = int64(len(content))
		span.Blocks, content = append(span.Blocks, b), append(content, data...)
	}
}

// reads returns a job for each block and each partition.
func (h *harness) reads() (reads []protocol.ReadJob, _ error) {
	for side, source := range []protocol.Source{h.left, h.right} {
		add := func(j protocol.ReadJob) {
			j.Right, j.MaxBad, j.Desk = side == 1, h.maxBad, h.newDesk()
			reads = append(reads, j)
		}
		for _, span := range source.Spans {
			for i := range span.Blocks {
				span.Ordinal = len(reads)
				add(protocol.ReadJob{Spans: block.Pick([]block.Span{span}, i)})
			}
		}
		for _, name := range source.Caches {
			info, err := cacheop.Open(h.t.Context(), h.caches, name)
			if err != nil {
				return nil, err
			}
			for p := range info.Partitions() {
				add(protocol.ReadJob{Cache: &cacheop.Scan{Cache: info.Pinned(), Partition: p}})
			}
		}
	}
	return reads, nil
}

package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/store"
)

// The prefixes that mark a source or a sink as something other than a file.
const (
	DatasetPrefix = "dataset:"
	CachePrefix   = "cache:"
)

// Input is where records come from.
type Input struct {
	Sources []string // files, folders, globs, "-" and datasets
	Options input.Options
	Stdin   io.Reader

	Admit  func(file string) error // optional; may refuse each file that the sources stand for
	Notice func(string)            // optional; told what the user should know about how a file was read
	Sent   func(bytes int64)       // optional; told of each block that goes to the store
}

// A loader cuts files into spans, storing those that the nodes cannot read where they are.
type loader struct {
	Input
	conn    *Conn
	inPlace bool
	owner   string
	writer  *store.Writer // nil until something is stored
}

// load returns the spans of all sources, in order. If it fails, nothing stays stored.
func (l *loader) load(ctx context.Context) (spans []block.Span, err error) {
	if err := l.Options.Validate(); err != nil {
		return nil, err
	}
	spans, err = l.loadSources(ctx)
	if l.writer != nil {
		if stored := l.writer.Close(); err == nil {
			err = stored
		}
	}
	if err != nil {
		l.discard(ctx)
	}
	return spans, err
}

// discard drops what was stored. What it cannot drop is swept later.
func (l *loader) discard(ctx context.Context) {
	if l.writer != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = l.conn.Store.DropBlobs(ctx, l.owner)
	}
}

func (l *loader) loadSources(ctx context.Context) (spans []block.Span, err error) {
	sources, err := l.expand(ctx)
	if err != nil {
		return nil, err
	}
	for _, load := range sources {
		more, err := load()
		if err != nil {
			return nil, err
		}
		spans = append(spans, more...)
		l.Options.Preceding += block.Size(more)
	}
	return spans, nil
}

// expand returns how to load each dataset and file, in order and once each.
func (l *loader) expand(ctx context.Context) (loads []func() ([]block.Span, error), err error) {
	sources := l.Sources
	var patterns []string
	files := 0
	for i, source := range sources {
		name, isDataset := strings.CutPrefix(source, DatasetPrefix)
		if !isDataset {
			patterns = append(patterns, source)
		}
		if isDataset || i == len(sources)-1 {
			// Expanding all patterns so far leaves out the files that earlier ones have matched.
			all, err := input.Expand(patterns)
			if err != nil {
				return nil, err
			}
			for ; files < len(all); files++ {
				file := all[files]
				loads = append(loads, func() ([]block.Span, error) { return l.loadFile(ctx, file) })
			}
		}
		if isDataset && !slices.Contains(sources[:i], source) {
			loads = append(loads, func() ([]block.Span, error) {
				d, err := l.conn.Store.Dataset(ctx, name)
				return d.Spans, err
			})
		}
	}
	return loads, nil
}

func (l *loader) loadFile(ctx context.Context, name string) ([]block.Span, error) {
	if l.Admit != nil {
		if err := l.Admit(name); err != nil {
			return nil, err
		}
	}
	source, err := input.Open(name, l.Stdin, l.Options)
	if err != nil {
		return nil, err
	}
	defer source.Close() //nolint:errcheck // only read

	span := block.Span{Source: source.Name(), Layout: source.Layout()}
	if line := span.Layout.HeaderLine; line > 1 && l.Notice != nil {
		l.Notice(fmt.Sprintf("%s: the header is taken from line %d", span.Source, line))
	}
	if !l.inPlace || !source.InPlace() {
		return l.send(ctx, source, span)
	}
	if span.Path, err = realPath(name); err != nil {
		return nil, err
	}
	return leaveInPlace(ctx, source, span)
}

// realPath resolves links first, since they decide what a following ".." means.
func realPath(name string) (string, error) {
	if !filepath.IsAbs(name) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		name = dir + string(filepath.Separator) + name
	}
	return filepath.EvalSymlinks(name)
}

func leaveInPlace(ctx context.Context, source *input.Source, span block.Span) ([]block.Span, error) {
	err := eachBlock(ctx, source, func(b block.Block, _ []byte) error {
		span.Blocks = append(span.Blocks, b)
		return nil
	})
	if err != nil || len(span.Blocks) == 0 {
		return nil, err
	}
	return []block.Span{span}, nil
}

func (l *loader) send(ctx context.Context, source *input.Source, span block.Span) ([]block.Span, error) {
	if l.writer == nil {
		l.writer = l.conn.Store.NewWriter(ctx, l.owner)
	}
	err := eachBlock(ctx, source, func(b block.Block, data []byte) error {
		if err := record.Check(&span, b, data); err != nil {
			return err
		}
		if l.Sent != nil {
			l.Sent(int64(b.Size))
		}
		return l.writer.Add(&span, b, data)
	})
	return l.writer.Take(), err
}

func eachBlock(ctx context.Context, source *input.Source, do func(block.Block, []byte) error) error {
	for ctx.Err() == nil {
		b, data, err := source.Next()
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

// PutDataset stores files as a dataset, in place of any other of that name.
func (c *Conn) PutDataset(ctx context.Context, name string, in Input) error {
	d := store.Dataset{Name: name, Owner: ident.New()}
	if err := store.CheckName(name); err != nil {
		return err
	}
	for _, source := range in.Sources {
		if source != "" && !IsPath(source) {
			return fmt.Errorf("%s: a dataset is made from files, or by a task's --output", source)
		}
	}
	var err error
	if d.Spans, err = (&loader{Input: in, conn: c, owner: d.Owner}).load(ctx); err != nil {
		return err
	}
	return c.Store.PutDataset(ctx, d)
}

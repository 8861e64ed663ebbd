package remote

import (
	"cmp"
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
	"github.com/grid/grid/internal/protocol"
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
	Sources []string                   // files, folders, globs, "-", datasets and caches
	Left    int                        // how many of them are a join's first input; the rest are its second
	Known   map[string]protocol.Source // optional; sources that need no loading, by name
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
	lenient bool          // bad records are the run's to find
	writer  *store.Writer // nil until something is stored
}

// load has read fill in spans. If it fails, nothing stays stored.
func (l *loader) load(ctx context.Context, read func() error) error {
	err := l.Options.Validate()
	if err == nil {
		err = read()
	}
	if l.writer != nil {
		err = cmp.Or(err, l.writer.Close())
	}
	if err != nil {
		l.discard(ctx)
	}
	return err
}

// loadInput fills in what a run reads.
func (l *loader) loadInput(ctx context.Context, spec *protocol.Spec) error {
	return l.load(ctx, func() (err error) {
		switch options, task := l.Options, spec.Task; {
		case task.Kind == protocol.KindFlow: // its steps may read lines or records, as from a dataset
			spec.Input, err = l.source(ctx, l.Sources, options)
		case !task.Join:
			spec.Input, err = l.source(ctx, l.Sources, options.For(task.Lines))
		default:
			if spec.Input, err = l.source(ctx, l.Sources[:l.Left], options.For(task.Lines)); err == nil {
				spec.Right, err = l.source(ctx, l.Sources[l.Left:], options.For(task.RightLines))
			}
		}
		return err
	})
}

// discard drops what was stored. What it cannot drop is swept later.
func (l *loader) discard(ctx context.Context) {
	if l.writer != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = l.conn.Store.DropBlobs(ctx, l.owner)
	}
}

// source returns the caches among the names, and the spans of all others in order.
func (l *loader) source(ctx context.Context, names []string, options input.Options) (source protocol.Source, err error) {
	if source.Caches, err = l.conn.caches(ctx, names); err != nil {
		return source, err
	}
	loads, err := l.expand(ctx, names, &options)
	if err != nil {
		return source, err
	}
	for _, load := range loads {
		more, err := load()
		if err != nil {
			return source, err
		}
		source.Spans = append(source.Spans, more...)
		options.Preceding += block.Size(more)
	}
	for _, name := range names {
		source.Caches = append(source.Caches, l.Known[name].Caches...)
	}
	source.Caches = distinct(source.Caches)
	return source, nil
}

// distinct leaves out repeats.
func distinct(names []string) (once []string) {
	for _, name := range names {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once
}

// expand returns how to load each dataset and file, in order and once each.
func (l *loader) expand(ctx context.Context, names []string, options *input.Options) (loads []func() ([]block.Span, error), err error) {
	var listing input.Listing
	for i, name := range names {
		dataset, isDataset := strings.CutPrefix(name, DatasetPrefix)
		switch known, isKnown := l.Known[name]; {
		case strings.HasPrefix(name, CachePrefix), (isKnown || isDataset) && slices.Contains(names[:i], name):
		case isKnown:
			loads = append(loads, func() ([]block.Span, error) { return known.Spans, nil })
		case isDataset:
			loads = append(loads, func() ([]block.Span, error) {
				d, err := l.conn.Store.Dataset(ctx, dataset)
				return d.Spans, err
			})
		default:
			files, err := listing.Add(name)
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				loads = append(loads, func() ([]block.Span, error) { return l.loadFile(ctx, file, *options) })
			}
		}
	}
	return loads, nil
}

func (l *loader) loadFile(ctx context.Context, name string, options input.Options) ([]block.Span, error) {
	if l.Admit != nil {
		if err := l.Admit(name); err != nil {
			return nil, err
		}
	}
	source, err := input.Open(name, l.Stdin, options)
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
	err := source.Each(ctx, func(b block.Block, _ []byte) error {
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
	err := source.Each(ctx, func(b block.Block, data []byte) error {
		if err := record.Check(&span, b, data); err != nil && !l.lenient {
			return err
		}
		if l.Sent != nil {
			l.Sent(int64(b.Size))
		}
		return l.writer.Add(&span, b, data)
	})
	return l.writer.Take(), err
}

// PutDataset stores files as a dataset, in place of any other of that name.
func (c *Conn) PutDataset(ctx context.Context, name string, in Input) error {
	d := store.Dataset{Name: name, Owner: ident.New()}
	if err := store.CheckName(name); err != nil {
		return err
	}
	if in.Left != 0 {
		return errors.New("a dataset has no right side")
	}
	for _, source := range in.Sources {
		if source != "" && !IsPath(source) {
			return fmt.Errorf("%s: a dataset is made from files, or by a task's --output", source)
		}
	}
	l := &loader{Input: in, conn: c, owner: d.Owner}
	err := l.load(ctx, func() error {
		source, err := l.source(ctx, in.Sources, in.Options)
		d.Spans = source.Spans
		return err
	})
	if err != nil {
		return err
	}
	return c.Store.PutDataset(ctx, d)
}

// Package load turns users' files into the records of a cache. It runs in the client.
//
// A load is all or nothing: [Read] returns only when every row of every source has become exactly
// one record with a key of its own, or else it names the file and line of the first fault.
//
// The type of a CSV column depends on its last row as much as its first, and standard input can be
// read only once. So a first pass copies the text to a spool and surveys the columns, and a second
// turns the copy into records, which wait in another spool. Only the keys' hashes are held in memory.
package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/record"
)

// Options say what to load.
type Options struct {
	Sources []string // files, folders, globs and input.Stdin
	Stdin   io.Reader
	Input   input.Options

	// Key names the fields that make the key. Without it, every row must be one that a scan exported.
	// Here and in Text, letter case, spaces, underscores and hyphens do not count.
	Key []string

	// Text names CSV columns that stay text whatever they look like.
	Text []string

	// Check, if set, may refuse a record. It must not keep its arguments.
	Check func(key []string, value []byte) error

	// Notice, if set, is told of decisions that the user may not expect.
	Notice func(string)

	// Progress, if set, is told how many bytes of text have been read, after decompression.
	// Each of the two passes counts for half.
	Progress func(bytesRead int64)
}

// A Record is what one row becomes.
type Record struct {
	Key     []string  // integers in plain decimal, and strings as they are
	Value   []byte    // one msgpack value
	Expires time.Time // zero unless the row is an export that says when; it may be past
}

// Read reads and checks all the sources. The caller must close the result.
func Read(ctx context.Context, opts Options) (*Records, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	text, err := newSpool()
	if err != nil {
		return nil, err
	}
	defer text.Close() //nolint:errcheck // it has no name, so nothing can be left behind or lost

	l := &loader{Options: opts, text: text, schema: newSchema(opts), seen: newKeySet()}
	if err := l.survey(ctx); err != nil {
		return nil, err
	}
	if l.records, err = newRecords(); err != nil {
		return nil, err
	}
	if err := l.convert(ctx); err != nil {
		return nil, errors.Join(err, l.records.Close())
	}
	return l.records, nil
}

func (o Options) validate() error {
	if o.Input.Format == block.Lines {
		return errors.New("plain lines have no fields to load; use --input-format csv, tsv, jsonl, json or parquet")
	}
	for i, name := range o.Key {
		if names(o.Key[:i], name) {
			return fmt.Errorf("--key names %q twice", name)
		}
	}
	return o.Input.Validate()
}

// names reports whether one of the user's names stands for the field.
func names(given []string, field string) bool {
	return slices.ContainsFunc(given, func(name string) bool { return record.Fold(name) == record.Fold(field) })
}

// A loader is the state of one call of Read.
type loader struct {
	Options
	text    *spool
	sources []*source
	schema  *schema
	seen    *keySet
	records *Records
	passed  int64 // bytes, in both passes
}

// A source is a file whose blocks lie in the spool of text.
type source struct {
	block.Span
	table *table // nil unless it is CSV
}

func (s *source) hasHeader() bool { return s.Layout.Format == block.CSV && len(s.Layout.Columns) > 0 }

// advance counts a block as read, and returns an error if the load should stop.
func (l *loader) advance(ctx context.Context, b block.Block) error {
	if l.passed += int64(b.Size); l.Progress != nil {
		l.Progress(l.passed / 2)
	}
	return ctx.Err()
}

func (l *loader) notice(message string) {
	if l.Notice != nil {
		l.Notice(message)
	}
}

// at gives an error, if there is one, the place of its cause.
func at(source string, line int64, err error) error {
	if err == nil {
		return nil
	}
	return &record.Error{Source: source, Line: line, Err: err}
}

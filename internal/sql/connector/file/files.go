package file

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/grid/grid/internal/allowed"
	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// Open returns the table of a mapping over a file, a folder or a glob, within the folders.
func Open(m *object.Mapping, folders allowed.Folders) (*Table, error) {
	f := files{pattern: cmp.Or(m.Options["path"], strings.Join(m.External, ".")), folders: folders}
	var err error
	if f.options, err = inputOptions(m.Options); err != nil {
		return nil, adviseOptions(err)
	}
	if !filepath.IsAbs(f.pattern) {
		return nil, fmt.Errorf("%q is not an absolute path; give the option 'path', within a folder that the node allows (%s)", f.pattern, folders)
	}
	if err := folders.CheckPattern(f.pattern); err != nil {
		return nil, err
	}
	return &Table{mapping: m, list: f.list, advise: adviseOptions}, nil
}

func inputOptions(options map[string]string) (input.Options, error) {
	if err := source.CheckOptions(options, "path", "format", "encoding", "delimiter", "decimal", "date-order"); err != nil {
		return input.Options{}, err
	}
	opts := input.Options{
		Records: true, Objects: true, Encoding: options["encoding"],
		Format:    block.Format(strings.ToLower(options["format"])),
		Decimal:   block.Decimal(strings.ToLower(options["decimal"])),
		DateOrder: block.DateOrder(strings.ToLower(options["date-order"])),
	}
	if delimiter := options["delimiter"]; delimiter != "" {
		var size int
		if opts.Delimiter, size = utf8.DecodeRuneInString(delimiter); size != len(delimiter) {
			return opts, fmt.Errorf("the option 'delimiter' cannot be '%s'; use one character, or 'format'='tsv' for a tab", delimiter)
		}
	}
	return opts, opts.Validate()
}

// files are those that a pattern names.
type files struct {
	pattern string
	folders allowed.Folders
	options input.Options
}

func (f files) list(ctx context.Context) (parts, error) {
	names, err := input.Expand([]string{f.pattern})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := f.folders.Check(name); err != nil {
			return nil, err
		}
	}
	return func(yield func(part, error) bool) {
		for _, name := range names {
			if !f.visit(ctx, name, yield) {
				return
			}
		}
	}, nil
}

func (f files) visit(ctx context.Context, name string, yield func(part, error) bool) (more bool) {
	in, err := f.open(name)
	if err != nil {
		yield(part{}, err)
		return false
	}
	defer in.Close() //nolint:errcheck // only read
	each := func(do func(block.Block, []byte) error) error { return in.Each(ctx, do) }
	return yield(part{&block.Span{Source: in.Name(), Layout: in.Layout()}, each}, nil)
}

// open checks the name again, as a long query leaves time for a link to take a file's place.
func (f files) open(name string) (*input.Source, error) {
	if err := f.folders.Check(name); err != nil {
		return nil, err
	}
	return input.Open(name, nil, f.options)
}

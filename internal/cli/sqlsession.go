package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sqlclient"
)

var errSecondResult = errors.New("a second statement gave rows, but only JSON Lines can hold both results in one file")

// A session runs SQL statements one after another, and prints what they give.
type session struct {
	backend cacheop.Backend
	query   cacheop.Query // all but its text

	out       io.Writer
	opts      output.Options
	anyFormat bool // the user has not chosen one
	oneResult bool // a second would spoil the output
	printed   bool
}

func (s *session) run(ctx context.Context, statement string) error {
	q := s.query
	if q.Text = statement; len(q.Args) > 0 && len(sqlclient.Parameters(statement)) == 0 {
		q.Args = nil // they are for others of the script's statements
	}
	next, stop := iter.Pull2(sqlclient.Run(ctx, s.backend, q))
	defer stop()
	first, err, _ := next()
	if err != nil {
		return err
	}
	changed := first.Changed
	pages := func(yield func(*cacheop.Rows, error) bool) {
		for page, err, more := first, error(nil), true; more && yield(page, err) && err == nil; page, err, more = next() {
			changed = page.Changed
		}
	}
	if err := s.print(statement, first, pages); err != nil {
		return err
	}
	if changed != nil {
		fmt.Fprintln(os.Stderr, count(*changed, "row"), "changed")
	}
	return nil
}

func (s *session) print(statement string, first *cacheop.Rows, pages sqlclient.Pages) error {
	opts, shape := s.opts, sqlclient.Objects(first.Columns)
	opts.Flat = !slices.ContainsFunc(first.Columns, mayHaveFields)
	switch opts.Headings = sqlclient.Names(first.Columns); {
	case len(first.Columns) == 0:
		return output.Write(io.Discard, reshape(pages, shape), output.Options{Format: output.JSONL})
	case s.printed && s.oneResult:
		return errSecondResult
	case lex.Verb(statement) == "EXPLAIN" && (s.anyFormat || opts.Format == output.Table):
		opts.Format = output.Text
	}
	if opts.Format == output.Text && len(first.Columns) == 1 {
		shape = sqlclient.Bare()
	}
	return s.write(reshape(pages, shape), opts)
}

func mayHaveFields(c column.Column) bool {
	return c.Type.Kind == column.Struct || c.Type.Kind == column.Other
}

func (s *session) write(rows output.Rows, opts output.Options) error {
	if s.printed && opts.Format == output.Table {
		if _, err := io.WriteString(s.out, "\n"); err != nil {
			return err
		}
	}
	s.printed = true
	return output.StreamBlocks(s.out, rows, opts)
}

func reshape(pages sqlclient.Pages, shape sqlclient.Shape) output.Rows {
	return func(yield func([]byte, error) bool) {
		var block []byte
		for page, err := range pages {
			if err == nil {
				block, err = shape.AppendAll(block[:0], page.Data)
			}
			if !yield(block, err) || err != nil {
				return
			}
		}
	}
}

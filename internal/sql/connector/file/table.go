// Package file is the source of mappings over files and datasets, which are read only.
//
// It parses nothing itself: packages input and record read the files, and package load types the
// columns of CSV, so a file means here what it means to a task or a load.
package file

import (
	"context"
	"errors"
	"iter"
	"regexp"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// A Table is a mapping over files or a dataset.
type Table struct {
	mapping *object.Mapping

	// list returns the parts that there are now. They may be gone through more than once.
	list func(context.Context) (parts, error)

	advise func(error) error // rewords an error for the user of SQL
}

// A part is blocks that have one layout. They can be read once, until the next part is yielded.
type part struct {
	*block.Span
	each func(do func(block.Block, []byte) error) error
}

type parts = iter.Seq2[part, error]

// Write refuses.
func (t *Table) Write(context.Context, []int, source.Pages, bool) (int64, error) {
	return 0, errors.New("a mapping over a " + t.mapping.Type + " is read only; write to a cache, a PostgreSQL table or a stream")
}

// Pushed returns nothing, as files apply no conditions.
func (t *Table) Pushed(source.Request) string { return "" }

// Close does nothing, as files are open only while they are read.
func (t *Table) Close() {}

var (
	flagAdvice = regexp.MustCompile(`--(?:input-)?(format|encoding|delimiter|decimal|date-order)\b( (csv|json|point|comma|dmy|mdy|bytes|windows-1252)\b)?`)
	textAdvice = regexp.MustCompile(`keep the column as text with --text .*`)
)

// adviseOptions names a mapping's options where an error names gridctl's flags.
func adviseOptions(err error) error {
	if err == nil || !strings.Contains(err.Error(), "--") {
		return err
	}
	text := flagAdvice.ReplaceAllStringFunc(err.Error(), func(flag string) string {
		groups := flagAdvice.FindStringSubmatch(flag)
		if groups[3] == "" {
			return "option '" + groups[1] + "'"
		}
		return "'" + groups[1] + "'='" + groups[3] + "'"
	})
	return adviseVarchar(errors.New(text))
}

func adviseVarchar(err error) error {
	if err == nil || !textAdvice.MatchString(err.Error()) {
		return err
	}
	return errors.New(textAdvice.ReplaceAllString(err.Error(), "declare the column as VARCHAR"))
}

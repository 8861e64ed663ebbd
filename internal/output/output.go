// Package output writes msgpack rows in the format that the user asked for.
//
// No format drops a field, and memory does not grow with the number of rows: the formats with
// columns read the rows twice instead of holding them. A file appears whole or not at all.
package output

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/terminal"
)

// bufferSize makes writes large enough that system calls cost little, and still fits a core's cache.
const bufferSize = 256 << 10

// ErrBinary is the error for Parquet on a terminal.
var ErrBinary = errors.New("the parquet format is binary, and would garble the terminal; write it to a file or a pipe")

// Options say how rows are written.
type Options struct {
	Format Format

	// Raw leaves CSV and TSV cells as they are, even if a spreadsheet would run them as formulas.
	Raw bool

	// Single says that the rows are one value, such as a task's result. JSON prints it bare and
	// not in an array. The formats that are not JSON take a list as their rows, and nil as none.
	Single bool

	// Headings are the header of a table, CSV or TSV that has no rows to take one from.
	Headings []string

	// Flat promises that each row has just the Headings as fields, and no map in them.
	// CSV and TSV then read the rows once.
	Flat bool

	window int  // the columns that a table may take; zero for any number
	prompt bool // a block is passed on once it is written, as the next may be long in coming
}

// Write writes rows to w, which needs no buffer. After an error, w may hold some of the output.
// On a terminal, it escapes what could drive that, and fits a table to the window.
func Write(w io.Writer, rows Rows, opts Options) error {
	if opts.Format == Parquet && terminal.Is(w) {
		return ErrBinary
	}
	style := terminal.Text
	if opts.Format == JSON || opts.Format == JSONL {
		style = terminal.JSON
	}
	opts.window = terminal.Width(w)
	guard := style.Guard(w)
	// A bufio.Writer repeats its first error, so each format checks only the last write of a row.
	out := bufio.NewWriterSize(guard, bufferSize)
	if opts.prompt {
		rows = flushing(rows, out)
	}
	if err := write(out, rows, opts); err != nil {
		return err
	}
	return cmp.Or(out.Flush(), guard.Close())
}

func flushing(rows Rows, out *bufio.Writer) Rows {
	return func(yield func([]byte, error) bool) {
		for block, err := range rows {
			if !yield(block, err) {
				return
			}
			if err := out.Flush(); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

func write(out *bufio.Writer, rows Rows, opts Options) error {
	if opts.Single && opts.Format != JSON && opts.Format != JSONL {
		rows = elements(rows)
	}
	switch opts.Format {
	case JSON:
		if opts.Single {
			return writeLines(out, rows, codec.AppendJSON)
		}
		return writeArray(out, rows)
	case JSONL:
		return writeLines(out, rows, codec.AppendJSON)
	case Text:
		return writeLines(out, rows, appendTextRow)
	case CSV:
		return writeDelimited(out, rows, ',', opts)
	case TSV:
		return writeDelimited(out, rows, '\t', opts)
	case Parquet:
		return writeParquet(out, rows)
	case Table:
		return writeTable(out, rows, opts.Headings, opts.window)
	}
	return unknownFormat(string(opts.Format))
}

// For returns the options for a file, or for standard output if that is empty. Unless they name a
// format, it is that of the file's extension, or else JSON Lines.
func (o Options) For(file string, single bool) Options {
	byExtension, _ := FormatOf(file)
	o.Format, o.Single = cmp.Or(o.Format, byExtension, JSONL), single
	return o
}

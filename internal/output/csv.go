package output

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"
)

func writeDelimited(out *bufio.Writer, rows Rows, delimiter rune, opts Options) error {
	s, err := sheetOf(rows, opts)
	if err != nil || len(s.columns) == 0 {
		return err
	}
	// Given out itself, encoding/csv would adopt it as its buffer, and flush it all the way.
	w := csv.NewWriter(struct{ io.Writer }{out})
	w.Comma = delimiter
	record := make([]string, len(s.columns))
	write := func(cellOf func(*column) cell) error {
		for i, c := range s.columns {
			cell := cellOf(c)
			if record[i] = string(cell.text); !opts.Raw && !cell.numeric && isFormula(record[i]) {
				record[i] = "'" + record[i]
			}
		}
		return writeRecord(w, out, record)
	}
	if err := write(heading); err != nil {
		return err
	}
	if err := s.each(func() error { return write(current) }); err != nil {
		return err
	}
	w.Flush()
	return w.Error()
}

func sheetOf(rows Rows, opts Options) (*sheet, error) {
	if opts.Flat {
		return flatSheet(rows, opts.Headings), nil
	}
	return survey(rows, opts.Headings, nil)
}

// writeRecord quotes a lone empty cell. It would otherwise be a blank line, which readers skip.
func writeRecord(w *csv.Writer, out *bufio.Writer, record []string) error {
	if len(record) > 1 || record[0] != "" {
		return w.Write(record)
	}
	w.Flush()
	_, err := out.WriteString("\"\"\n")
	return err
}

// isFormula reports whether a spreadsheet might run text. Some trim spaces first.
// A negative number is no formula even as text, which is how a big.Int arrives.
func isFormula(text string) bool {
	text = strings.TrimLeft(text, " ")
	if text == "" {
		return false
	}
	switch text[0] {
	case '=', '+', '@', '\t', '\r', '\n':
		return true
	case '-':
		return !json.Valid([]byte(text))
	}
	return false
}

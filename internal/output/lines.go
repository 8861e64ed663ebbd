package output

import (
	"bufio"
	"bytes"

	"github.com/grid/grid/internal/codec"
)

// A renderer appends the row at the front of src to dst, and returns what follows that row.
type renderer func(dst, src []byte) (out, rest []byte, err error)

// writeRendered renders each row straight into the free part of out's buffer.
func writeRendered(out *bufio.Writer, rows Rows, render renderer, suffix string) error {
	var text []byte
	read := func(src []byte) (rest []byte, err error) {
		text, rest, err = render(out.AvailableBuffer(), src)
		return rest, err
	}
	return eachRow(rows, read, func() error {
		_, err := out.Write(append(text, suffix...))
		return err
	})
}

func writeLines(out *bufio.Writer, rows Rows, render renderer) error {
	return writeRendered(out, rows, render, "\n")
}

// writeArray closes the array only after the last row, so output that was cut short does not parse.
func writeArray(out *bufio.Writer, rows Rows) error {
	before, end := "[\n  ", "[]\n"
	element := func(dst, src []byte) (text, rest []byte, err error) {
		dst = append(dst, before...)
		before, end = ",\n  ", "\n]\n"
		return codec.AppendJSON(dst, src)
	}
	if err := writeRendered(out, rows, element, ""); err != nil {
		return err
	}
	_, err := out.WriteString(end)
	return err
}

// A MapReduce row is encoded as pairStart, the key, pairMiddle and the value.
var (
	pairStart  = []byte("\x82\xa3key")
	pairMiddle = []byte("\xa5value")
)

func appendTextRow(dst, src []byte) (out, rest []byte, err error) {
	if key, ok := bytes.CutPrefix(src, pairStart); ok {
		out, rest, err = codec.AppendText(dst, key)
		if value, ok := bytes.CutPrefix(rest, pairMiddle); ok && err == nil {
			return codec.AppendText(append(out, '\t'), value)
		}
	}
	return codec.AppendText(dst, src)
}

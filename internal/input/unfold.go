package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grid/grid/internal/limit"
)

// startsDocument reports whether JSON text starts with an array, or with an object that runs over its line.
// UTF-16 does not, so that a reader gets to name the encoding as the fault.
func startsDocument(head string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(head), "\n")
	if first == "" || strings.Contains(first, "\x00") {
		return false
	}
	return first[0] == '[' || first[0] == '{' && !jsontext.Value(first).IsValid()
}

// A documentError is a fault in a JSON document.
type documentError struct {
	error
	line int64
}

// An unfolder rewrites a JSON document as JSON Lines. The elements of an outermost array are
// records, and so is any other outermost value.
//
// Each record goes on the line where it began, so that messages about it point into the user's file.
// If that line is taken it goes on the next, which numbers the records of an array that is all on one line.
type unfolder struct {
	in            *io.LimitedReader // renewed for each record, since the decoder holds a whole one
	decoder       *jsontext.Decoder
	out           bytes.Buffer
	read, written int64 // line ends
}

func newUnfolder(r io.Reader) *unfolder {
	in := &io.LimitedReader{R: r}
	// Readers refuse these two, and with better advice.
	return &unfolder{in: in, decoder: jsontext.NewDecoder(in, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))}
}

func (u *unfolder) Read(p []byte) (int, error) {
	for u.out.Len() == 0 {
		if err := u.step(); err != nil {
			return 0, u.explain(err)
		}
	}
	return u.out.Read(p)
}

// step passes a bracket of an outermost array, or writes a record.
func (u *unfolder) step() error {
	u.in.N = 2 * limit.Line // the decoder reads ahead; the exact limit applies when blocks are cut
	kind := u.decoder.PeekKind()
	ahead := u.decoder.UnreadBuffer()
	gap := lineEnds(ahead[:len(ahead)-len(bytes.TrimLeft(ahead, ", \t\r\n"))])
	if kind == ']' || kind == '[' && u.decoder.StackDepth() == 0 {
		if _, err := u.decoder.ReadToken(); err != nil {
			return err
		}
		u.read += gap
		return nil
	}
	value, err := u.decoder.ReadValue()
	if err == nil {
		u.read += gap
		u.write(value)
	}
	return err
}

func (u *unfolder) write(value []byte) {
	for ; u.written < u.read; u.written++ {
		u.out.WriteByte('\n')
	}
	for line := range bytes.Lines(value) { // no JSON string holds a line end, so only spacing is lost
		u.out.Write(bytes.TrimSpace(line))
	}
	u.out.WriteByte('\n')
	u.read, u.written = u.read+lineEnds(value), u.written+1
}

// explain gives a fault in the document its line. It leaves the end of the text and a failure to read as they are.
func (u *unfolder) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	if u.in.N == 0 {
		return &documentError{errTooLong, u.read + 1}
	}
	ahead := u.decoder.UnreadBuffer()
	at := min(max(syntax.ByteOffset-u.decoder.InputOffset(), 0), int64(len(ahead)))
	return &documentError{fmt.Errorf("invalid JSON at byte %d of the file: %w", syntax.ByteOffset+1, syntax.Err), u.read + lineEnds(ahead[:at]) + 1}
}

func lineEnds(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }

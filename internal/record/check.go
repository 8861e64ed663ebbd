package record

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/grid/grid/internal/block"
)

var errBinary = errors.New("the text starts with NUL bytes, so it is binary or UTF-16; " +
	"pass --encoding utf-16le or utf-16be, or --encoding bytes to read it as it is")

// Check returns an *Error if data, the bytes of block b, should be UTF-8 text and is not.
// Read does this itself.
func Check(span *block.Span, b block.Block, data []byte) error {
	layout := &span.Layout
	if layout.Raw || !layout.Format.Text() {
		return nil
	}
	if b.Line == 1 && startsWithNUL(data, layout.Newline()) {
		return &Error{span.Source, 1, errBinary}
	}
	if utf8.Valid(data) {
		return nil
	}
	at := firstInvalid(data)
	line := b.Line + int64(bytes.Count(data[:at], []byte{layout.Newline()}))
	return &Error{span.Source, line, fmt.Errorf("byte %#02x is not valid UTF-8; name the file's encoding, "+
		"such as --encoding windows-1252, or pass --encoding bytes to read it as it is", data[at])}
}

// startsWithNUL looks at the first line and the byte after it, where UTF-16 must have a NUL.
// A NUL with no other near it is a stray character in text, and so is one further on.
func startsWithNUL(data []byte, newline byte) bool {
	const near = 1024
	first := bytes.IndexByte(data, 0)
	if first < 0 || bytes.IndexByte(data[:max(first-1, 0)], newline) >= 0 {
		return false
	}
	return first < 2 || bytes.IndexByte(data[first+1:min(first+near, len(data))], 0) >= 0
}

func firstInvalid(data []byte) (at int) {
	for {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

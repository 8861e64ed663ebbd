package record

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/grid/grid/internal/block"
)

// Check returns an *Error if data, the bytes of block b, should be UTF-8 text and is not.
// Read does this itself.
func Check(span *block.Span, b block.Block, data []byte) error {
	layout := &span.Layout
	if layout.Raw || !layout.Format.Text() {
		return nil
	}
	if utf8.Valid(data) {
		return nil
	}
	at := firstInvalid(data)
	line := b.Line + int64(bytes.Count(data[:at], []byte{layout.Newline()}))
	return &Error{span.Source, line, fmt.Errorf("byte %#02x is not valid UTF-8; name the file's encoding, "+
		"such as --encoding windows-1252, or pass --encoding bytes to read it as it is", data[at])}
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

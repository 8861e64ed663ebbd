package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// rawEncoding is the encoding of text that is passed on as it is.
const rawEncoding = "bytes"

// decoderFor returns the decoder of an encoding, which is transform.Nop for UTF-8:
// readers report bad bytes with their line, where a decoder would replace them.
func decoderFor(name string) (transform.Transformer, error) {
	if name == "" || name == rawEncoding {
		return transform.Nop, nil
	}
	e, err := htmlindex.Get(name)
	switch {
	case err != nil, e == encoding.Replacement:
		return nil, fmt.Errorf("unknown --encoding %q; use a name such as windows-1252, utf-16le, shift_jis or gbk, or bytes", name)
	case e == unicode.UTF8:
		return transform.Nop, nil
	}
	return e.NewDecoder(), nil
}

// decompress puts a decompressor before the source's text, if it starts with the magic number of one.
func (s *Source) decompress() error {
	switch head := string(s.text.head(4)); {
	case strings.HasPrefix(head, "\x1f\x8b"):
		r, err := gzip.NewReader(bufio.NewReaderSize(s.text.rest(), 64<<10))
		if err != nil {
			return err
		}
		s.filter(r)
	case head == "\x28\xb5\x2f\xfd", len(head) == 4 && head[0]&0xf0 == 0x50 && head[1:] == "\x2a\x4d\x18": // a frame, or a skippable one
		r, err := zstd.NewReader(s.text.rest(), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		s.closers = append(s.closers, r.IOReadCloser())
		s.filter(r)
	}
	return nil
}

// transcode makes the source's text UTF-8 with no byte order mark.
func (s *Source) transcode(name string) error {
	decoder, err := decoderFor(name)
	if err != nil || name == rawEncoding {
		return err
	}
	toUTF8 := unicode.BOMOverride(decoder)
	// Text of which the decoder would at most drop the start can be used where it lies.
	head := s.text.head(headSize)
	if text, _, err := transform.Bytes(toUTF8, head); err == nil && decoder == transform.Nop && bytes.HasSuffix(head, text) {
		s.offset = int64(len(head) - len(text))
		s.text.discard(len(head) - len(text))
		return nil
	}
	s.filter(transform.NewReader(s.text.rest(), toUTF8))
	return nil
}

var errBinary = errors.New("the text starts with NUL bytes, so it is binary or UTF-16; " +
	"pass --encoding utf-16le or utf-16be, or --encoding bytes to read it as it is")

// startsWithNUL looks at the first line and the byte after it, where UTF-16 must have a NUL.
// A NUL with no other near it is a stray character in text, and so is one further on.
func startsWithNUL(text string, newline byte) bool {
	const near = 1024
	first := strings.IndexByte(text, 0)
	if first < 0 || strings.IndexByte(text[:max(first-1, 0)], newline) >= 0 {
		return false
	}
	return first < 2 || strings.IndexByte(text[first+1:min(first+near, len(text))], 0) >= 0
}

// filter replaces the source's text by that of r.
func (s *Source) filter(r io.Reader) {
	s.text, s.inPlace = newWindow(r, 0), false
}

// readError explains a failure to get the source's text.
func (s *Source) readError(err error) error {
	if fault, ok := errors.AsType[*documentError](err); ok {
		return s.errorAt(fault.line, fault)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the compressed data is cut short; copy or download the file again", s.name)
	}
	return pathError(s.name, err)
}

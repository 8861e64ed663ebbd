package terminal

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// A Style is a way to escape the characters that move the cursor, begin a command or reorder a line.
type Style int

// The styles. Each writes a byte that is not UTF-8 as \xff.
const (
	Text Style = iota // Go's escapes, but tabs and the ends of lines stay
	Cell              // Go's escapes, for text that must keep to one line
	JSON              // as Text, but with escapes that keep JSON valid and its value the same
)

// Escape returns text in the style [Text].
func Escape(text string) string { return string(Text.Append(nil, []byte(text))) }

// Append appends text to dst in the style.
func (s Style) Append(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case !drives(r) || s != Cell && isLayout(text):
			dst = append(dst, text[:size]...)
		case s == JSON:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			quoted := strconv.QuoteRuneToASCII(r)
			dst = append(dst, quoted[1:len(quoted)-1]...)
		}
		text = text[size:]
	}
	return dst
}

func drives(r rune) bool {
	return r < ' ' || r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func isLayout(text []byte) bool {
	return text[0] == '\n' || text[0] == '\t' || bytes.HasPrefix(text, []byte("\r\n"))
}

// Guard returns a writer to w that escapes in the style if w is a terminal, and otherwise changes nothing.
// It must be closed, which leaves w open.
func (s Style) Guard(w io.Writer) io.WriteCloser {
	if !Is(w) {
		return exact{w}
	}
	return &guard{to: w, style: s}
}

type exact struct{ io.Writer }

func (exact) Close() error { return nil }

type guard struct {
	to    io.Writer
	style Style
	held  []byte // the end of the last write, whose meaning depends on the next
}

func (g *guard) Write(p []byte) (int, error) {
	g.held = append(g.held, p...)
	if err := g.release(len(g.held) - undecided(g.held)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (g *guard) Close() error { return g.release(len(g.held)) }

func (g *guard) release(n int) error {
	if n == 0 {
		return nil
	}
	_, err := g.to.Write(g.style.Append(nil, g.held[:n]))
	g.held = append(g.held[:0], g.held[n:]...)
	return err
}

// undecided returns the size of a carriage return, or of part of a character, at the end of text.
func undecided(text []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		if end := text[len(text)-n:]; !utf8.FullRune(end) || string(end) == "\r" {
			return n
		}
	}
	return 0
}

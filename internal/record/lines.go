package record

import (
	"strings"
	"unsafe"
)

// readLines yields each line of text without its line end.
func (p *position) readLines(text string, newline byte, yield func(string) error) error {
	for line := p.line; text != ""; line++ {
		s := text
		if end := strings.IndexByte(text, newline); end < 0 {
			text = ""
		} else {
			s, text = text[:end], text[end+1:]
			if end > 0 && s[end-1] == '\r' {
				s = s[:end-1]
			}
		}
		p.line = line
		if err := yield(s); err != nil {
			return err
		}
	}
	return nil
}

// yieldString adapts yield, whose T must be of kind string.
func yieldString[T any](yield func(T) error) func(string) error {
	if direct, ok := any(yield).(func(string) error); ok {
		return direct
	}
	return func(s string) error { return yield(*(*T)(unsafe.Pointer(&s))) }
}

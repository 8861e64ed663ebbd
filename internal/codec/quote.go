package codec

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// strayBase plus a byte that is not valid UTF-8 is the lone surrogate that stands for it in
// JSON. No valid text holds one, so nothing is lost. Python calls this surrogateescape.
const strayBase = 0xdc00

// The characters with escapes of one letter, and those letters.
const (
	escapable = "\"\\\b\f\n\r\t"
	escapes   = `"\bfnrt`
)

// appendQuoted appends text as a JSON string.
func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		n := plainPrefix(text)
		dst, text = append(dst, text[:n]...), text[n:]
		if len(text) == 0 {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRune(text)
		switch letter := strings.IndexByte(escapable, text[0]); {
		case letter >= 0:
			dst = append(dst, '\\', escapes[letter])
		case r == utf8.RuneError && size == 1:
			dst = appendEscape(dst, strayBase+rune(text[0]))
		case r < ' ' || r == '\u2028' || r == '\u2029': // some readers end a line at the last two
			dst = appendEscape(dst, r)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
}

// plainPrefix returns the length of the leading run of ASCII that needs no escape.
func plainPrefix(text []byte) (n int) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		// A subtraction sets the top bit of each byte that was less than what is taken from it.
		w := binary.LittleEndian.Uint64(text[n:])
		if (w|(w-ones*' ')|((w^ones*'"')-ones)|((w^ones*'\\')-ones))&tops != 0 {
			break
		}
	}
	for ; n < len(text); n++ {
		if c := text[n]; c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
			break
		}
	}
	return n
}

func appendEscape(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

// unquote reads the valid JSON string at the front of text. The result may alias text.
func unquote(text []byte) (value, rest []byte) {
	text = text[1:]
	for {
		n := bytes.IndexAny(text, `"\`)
		if text[n] == '"' && value == nil {
			return text[:n], text[n+1:]
		}
		value = append(value, text[:n]...)
		if text[n] == '"' {
			return value, text[n+1:]
		}
		value, text = appendUnescaped(value, text[n:])
	}
}

func appendUnescaped(dst, text []byte) (out, rest []byte) {
	switch text[1] {
	case 'u':
	case '/':
		return append(dst, '/'), text[2:]
	default:
		return append(dst, escapable[strings.IndexByte(escapes, text[1])]), text[2:]
	}
	r, rest := codeUnit(text), text[6:]
	if strayBase+0x80 <= r && r <= strayBase+0xff {
		return append(dst, byte(r)), rest
	}
	if bytes.HasPrefix(rest, []byte(`\u`)) {
		if pair := utf16.DecodeRune(r, codeUnit(rest)); pair != utf8.RuneError {
			r, rest = pair, rest[6:]
		}
	}
	return utf8.AppendRune(dst, r), rest
}

// codeUnit returns the value of the valid \uXXXX at the front of text.
func codeUnit(text []byte) rune {
	n, _ := strconv.ParseUint(alias(text[2:6]), 16, 16)
	return rune(n)
}

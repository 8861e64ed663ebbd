package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tinylib/msgp/msgp"
)

// FromJSON reads a value that a person typed. It is strict: an unknown or repeated field,
// trailing text, a wrong type, and null for a type that cannot be nil are errors of one line.
// The result does not alias text.
//
// The JSON is turned into msgpack and decoded by T's plan, so that fields have the same names,
// and numbers the same limits, however a value arrives. FromJSON[Raw] stops halfway.
func FromJSON[T any](text []byte) (v T, err error) {
	encoded, err := appendFromJSON(nil, text, scope{})
	if err != nil {
		return v, err
	}
	return unmarshal[T](encoded, scope{typed: true})
}

// appendFromJSON appends the msgpack form of a JSON text. Only its spacing and its choice of
// escapes are lost: members keep their order, and numbers their digits.
func appendFromJSON(dst, text []byte, s scope) ([]byte, error) {
	if !json.Valid(text) {
		return nil, syntaxError(text)
	}
	dst, _, err := transcode(dst, skipSeparators(text), s)
	return dst, err
}

func syntaxError(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return errors.New("expected JSON, got nothing")
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not valid JSON at byte %d: %w", syntax.Offset, err)
	}
	return err
}

// transcode converts the value at the front of text, which is known to be valid JSON.
func transcode(dst, text []byte, s scope) (out, rest []byte, err error) {
	switch text[0] {
	case '[', '{':
		return transcodeElements(dst, text, s)
	case '"':
		value, rest := unquote(text)
		return msgp.AppendStringFromBytes(dst, value), rest, nil
	case 't':
		return msgp.AppendBool(dst, true), text[len("true"):], nil
	case 'f':
		return msgp.AppendBool(dst, false), text[len("false"):], nil
	case 'n':
		return msgp.AppendNil(dst), text[len("null"):], nil
	}
	rest = bytes.TrimLeft(text, "0123456789+-.eE")
	return appendNumber(dst, text[:len(text)-len(rest)]), rest, nil
}

func transcodeElements(dst, text []byte, s scope) (out, rest []byte, err error) {
	if !s.enter() {
		return nil, nil, errTooDeep
	}
	start, count := len(dst), uint32(0)
	for text = skipSeparators(text[1:]); text[0] != ']' && text[0] != '}'; text = skipSeparators(text) {
		if dst, text, err = transcode(dst, text, s); err != nil {
			return nil, nil, err
		}
		count++
	}
	var room [5]byte
	header := msgp.AppendArrayHeader(room[:0], count)
	if text[0] == '}' {
		header = msgp.AppendMapHeader(room[:0], count/2)
	}
	return slices.Insert(dst, start, header...), text[1:], nil
}

func skipSeparators(text []byte) []byte { return bytes.TrimLeft(text, " \t\r\n,:") }

// appendNumber appends a JSON number as the plainest kind that prints as the same text.
func appendNumber(dst, text []byte) []byte {
	if bytes.ContainsAny(text, ".eE") {
		var room [32]byte
		f, err := strconv.ParseFloat(alias(text), 64)
		if err == nil && bytes.Equal(appendFloat(room[:0], f, 64), text) {
			return msgp.AppendFloat64(dst, f)
		}
	} else if text[0] != '-' {
		if n, err := strconv.ParseUint(alias(text), 10, 64); err == nil {
			return msgp.AppendUint64(dst, n)
		}
	} else if n, err := strconv.ParseInt(alias(text), 10, 64); err == nil && n != 0 {
		return msgp.AppendInt64(dst, n)
	}
	return appendExtension(dst, extDecimal, text)
}

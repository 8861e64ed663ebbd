package codec

import (
	"encoding/base64"
	"errors"
	"math"
	"strconv"
	"time"
)

// maxKeyNesting bounds map keys inside map keys. Each level is quoted again, which doubles
// its backslashes, so a few dozen bytes could otherwise print as gigabytes.
const maxKeyNesting = 4

var errKeyNesting = errors.New("map keys nest too deeply to be written as JSON")

// AppendJSON appends the value at the front of src to dst as compact JSON, and returns what
// follows the value. On error it returns dst as it was.
//
// What JSON lacks becomes a string: NaN and the infinities, bytes (base64), times (RFC 3339)
// and map keys. A byte that is not valid UTF-8 becomes an escape from \udc80 to \udcff.
func AppendJSON(dst, src []byte) (out, rest []byte, err error) {
	if out, rest, err = appendJSON(dst, src, scope{}); err != nil {
		return dst, nil, err
	}
	return out, rest, nil
}

// AppendText is like [AppendJSON], but writes what would be a JSON string bare, without quotes or escapes.
func AppendText(dst, src []byte) (out, rest []byte, err error) {
	if out, rest, err = appendText(dst, src, scope{}); err != nil {
		return dst, nil, err
	}
	return out, rest, nil
}

func appendText(dst, src []byte, s scope) (out, rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, nil, err
	}
	if t.Kind == List || t.Kind == Map {
		return appendJSON(dst, src, s)
	}
	return t.appendText(dst), rest, nil
}

func appendJSON(dst, src []byte, s scope) (out, rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, nil, err
	}
	switch {
	case t.Kind == String:
		return appendQuoted(dst, t.Data), rest, nil
	case t.Kind == List || t.Kind == Map:
		return appendElements(dst, rest, &t, s)
	case t.Kind == Bytes || t.Kind == Time || !t.finite():
		return append(t.appendText(append(dst, '"')), '"'), rest, nil
	}
	return t.appendText(dst), rest, nil
}

func appendElements(dst, src []byte, header *Token, s scope) (out, rest []byte, err error) {
	if !s.enter() {
		return nil, nil, errTooDeep
	}
	brackets := "[]"
	if header.Kind == Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range header.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if header.Kind == Map {
			if dst, src, err = appendKey(dst, src, s); err != nil {
				return nil, nil, err
			}
		}
		if dst, src, err = appendJSON(dst, src, s); err != nil {
			return nil, nil, err
		}
	}
	return append(dst, brackets[1]), src, nil
}

func appendKey(dst, src []byte, s scope) (out, rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, nil, err
	}
	name := t.Data
	if t.Kind != String {
		if s.keys++; s.keys > maxKeyNesting {
			return nil, nil, errKeyNesting
		}
		if name, rest, err = appendText(nil, src, s); err != nil {
			return nil, nil, err
		}
	}
	return append(appendQuoted(dst, name), ':'), rest, nil
}

// appendText appends a scalar token without quotes or escapes.
func (t *Token) appendText(dst []byte) []byte {
	switch t.Kind {
	case Nil:
		return append(dst, "null"...)
	case Bool:
		return strconv.AppendBool(dst, t.bits != 0)
	case Int:
		return strconv.AppendInt(dst, int64(t.bits), 10)
	case Uint:
		return strconv.AppendUint(dst, t.bits, 10)
	case Float32:
		return appendFloat(dst, t.Float(), 32)
	case Float64:
		return appendFloat(dst, t.Float(), 64)
	case Bytes:
		return base64.StdEncoding.AppendEncode(dst, t.Data)
	case Time:
		if t.bits == extTimestamp {
			when, _ := t.time() // Read checked it
			return when.AppendFormat(dst, time.RFC3339Nano)
		}
	}
	return append(dst, t.Data...)
}

// appendFloat prints the shortest digits that identify f, in the notation of encoding/json.
func appendFloat(dst []byte, f float64, bits int) []byte {
	least, most := 1e-6, 1e21
	if bits == 32 {
		least, most = float64(float32(least)), float64(float32(most))
	}
	if size := math.Abs(f); size == 0 || least <= size && size < most {
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, bits)
	if last := len(dst) - 1; string(dst[last-2:last]) == "-0" { // 1e-07 is written 1e-7
		dst = append(dst[:last-1], dst[last])
	}
	return dst
}

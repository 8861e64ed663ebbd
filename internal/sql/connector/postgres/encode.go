package postgres

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector/source"
)

// text returns a cell as the server reads it, or nil for NULL. It is appended to room.
func (b binding) text(room []byte, cell codec.Raw) ([]byte, error) {
	if msgp.IsNil(cell) {
		return nil, nil
	}
	text, err := appendText(room, &b.Type, cell, b.remote.array)
	switch {
	case err == nil && bytes.IndexByte(text, 0) >= 0:
		err = errors.New("PostgreSQL's text cannot hold a zero byte")
	case text == nil:
		text = []byte{}
	}
	if err != nil {
		return nil, fmt.Errorf("column %s: %w", column.Quote(b.Name), err)
	}
	return text, nil
}

// appendText appends a cell that is not NULL. A list is an array if the server's column is one, and otherwise JSON.
func appendText(dst []byte, t *column.Type, cell codec.Raw, array bool) (out []byte, err error) {
	var v codec.Token
	inside, err := v.Read(cell)
	switch {
	case err != nil:
		return dst, err
	case v.Kind == codec.List && array:
		return appendElements(dst, t.Elem, v.Len(), inside)
	case v.Kind == codec.List || v.Kind == codec.Map:
		if cell, err = source.AppendShown(nil, column.Column{Type: *t}, cell); err != nil {
			return dst, err
		}
	case v.Kind == codec.Bytes:
		return hex.AppendEncode(append(dst, `\x`...), v.Data), nil
	case v.Kind == codec.Time:
		when, _ := v.Instant()
		return appendTimestamp(dst, when), nil
	case t.Kind == column.Date:
		return append(dst, strings.Replace(string(v.Data), localBC, remoteBC, 1)...), nil
	case v.Kind == codec.String:
		return append(dst, v.Data...), nil
	}
	dst, _, err = codec.AppendText(dst, cell)
	return dst, err
}

func appendTimestamp(dst []byte, when time.Time) []byte {
	const afterYear = "-01-02 15:04:05.999999999+00"
	if year := when.Year(); year < 1 {
		return append(when.AppendFormat(fmt.Appendf(dst, "%04d", 1-year), afterYear), remoteBC...)
	}
	return when.AppendFormat(dst, "2006"+afterYear)
}

func appendElements(dst []byte, elem *column.Type, count int, elements []byte) ([]byte, error) {
	dst = append(dst, '{')
	for i := range count {
		if i > 0 {
			dst = append(dst, ',')
		}
		element, rest, err := codec.Cut(elements)
		var text []byte
		switch elements = rest; {
		case err != nil:
		case msgp.IsNil(element):
			dst = append(dst, "NULL"...)
		case elem.Kind == column.List:
			dst, err = appendText(dst, elem, element, true)
		default:
			text, err = appendText(nil, elem, element, false)
			dst = appendElement(dst, text)
		}
		if err != nil {
			return dst, err
		}
	}
	return append(dst, '}'), nil
}

// appendElement appends text as it stands in an array.
func appendElement(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

var copyEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// appendCopied appends text, or NULL for nil, as it stands in the data of COPY.
func appendCopied(dst, text []byte) []byte {
	if text == nil {
		return append(dst, `\N`...)
	}
	for _, c := range text {
		if escape := copyEscapes[c]; escape != 0 {
			dst, c = append(dst, '\\'), escape
		}
		dst = append(dst, c)
	}
	return dst
}

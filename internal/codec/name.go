package codec

import (
	"encoding/binary"

	"github.com/tinylib/msgp/msgp"
)

// An encodedName is a field's name as msgpack. Its first and last eight bytes are also kept as
// numbers, which compare in a fraction of the time that text takes.
type encodedName struct {
	text       string
	head, mask uint64
	tail       uint64 // if the text is longer than the head
}

func encodeName(name string) encodedName {
	text := msgp.AppendString(nil, name)
	var padded [8]byte
	n := encodedName{text: string(text), mask: ^uint64(0) >> (64 - 8*copy(padded[:], text))}
	if n.head = binary.LittleEndian.Uint64(padded[:]); len(text) > 8 {
		n.tail = binary.LittleEndian.Uint64(text[len(text)-8:])
	}
	return n
}

// leads reports whether src begins with the name.
func (n *encodedName) leads(src []byte) bool {
	size := len(n.text)
	switch {
	case len(src) < size:
		return false
	case len(src) < 8 || size > 16:
		return string(src[:size]) == n.text
	case binary.LittleEndian.Uint64(src)&n.mask != n.head:
		return false
	}
	return size <= 8 || binary.LittleEndian.Uint64(src[size-8:]) == n.tail
}

package codec

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/grid/grid/internal/limit"
)

// A Kind is what a [Token] stands for.
type Kind uint8

// The kinds of token.
const (
	invalid Kind = iota
	Nil
	Bool
	Int
	Uint // an integer above math.MaxInt64
	Float32
	Float64
	Decimal // a JSON number that no other kind would print as it was written, such as 1.50
	String
	Bytes
	Time
	List
	Map
	extension // never seen outside Read
)

// Numeric reports whether tokens of this kind are numbers.
func (k Kind) Numeric() bool { return Int <= k && k <= Decimal }

// The msgpack extensions that Grid reads. Ours hold text, so that other readers can make them out.
const (
	extTimestamp = 0xff // the standard one
	extDecimal   = 'n'
	extZonedTime = 't'
)

// A Token is a scalar, or the header of a list or map whose elements follow it.
type Token struct {
	Kind Kind
	Data []byte // of a String, Bytes or Decimal; it aliases the source
	bits uint64 // a number, a length, or the extension of a Time
}

// Len returns the number of elements in a List or entries in a Map.
func (t *Token) Len() int { return int(t.bits) }

// Int returns the value of an Int.
func (t *Token) Int() int64 { return int64(t.bits) }

// Uint returns the value of a Uint, that of an Int in two's complement, or a Bool as 0 or 1.
func (t *Token) Uint() uint64 { return t.bits }

// A lead is the meaning of a token's first byte.
type lead struct {
	kind   Kind
	width  uint8 // of the big-endian number or length that follows, if any
	signed bool
	value  int8 // the number or length, when width is 0
}

// The first bytes that decoders look for before they read a token.
const (
	leadShortString = 0xa0 // plus its size, up to 31
	leadFloat64     = 0xcb
)

var leads = func() [256]lead {
	l := [256]lead{
		0xc0: {kind: Nil}, 0xc2: {kind: Bool}, 0xc3: {kind: Bool, value: 1},
		0xca: {kind: Float32, width: 4}, leadFloat64: {kind: Float64, width: 8},
		0xdc: {kind: List, width: 2}, 0xdd: {kind: List, width: 4},
		0xde: {kind: Map, width: 2}, 0xdf: {kind: Map, width: 4},
	}
	for n := -32; n < 128; n++ {
		l[byte(n)] = lead{kind: Int, value: int8(n)}
	}
	for n := range 32 {
		l[leadShortString+n] = lead{kind: String, value: int8(n)}
	}
	for n := range 16 {
		l[0x80+n] = lead{kind: Map, value: int8(n)}
		l[0x90+n] = lead{kind: List, value: int8(n)}
	}
	for i := range 3 {
		l[0xc4+i] = lead{kind: Bytes, width: 1 << i}
		l[0xc7+i] = lead{kind: extension, width: 1 << i}
		l[0xd9+i] = lead{kind: String, width: 1 << i}
	}
	for i := range 4 {
		l[0xcc+i] = lead{kind: Uint, width: 1 << i}
		l[0xd0+i] = lead{kind: Int, width: 1 << i, signed: true}
	}
	for i := range 5 {
		l[0xd4+i] = lead{kind: extension, value: 1 << i}
	}
	return l
}()

// Read sets t to the token at the front of src and returns what follows it.
// A length is never more than the bytes that are left.
func (t *Token) Read(src []byte) (rest []byte, err error) {
	if len(src) == 0 {
		return nil, errTruncated
	}
	l := leads[src[0]]
	if len(src) <= int(l.width) {
		return nil, errTruncated
	}
	n := l.number(src[1:])
	rest = src[1+l.width:]
	t.Kind, t.bits = l.kind, n
	switch l.kind {
	case Uint:
		if n <= math.MaxInt64 {
			t.Kind = Int
		}
	case String, Bytes:
		if n > uint64(len(rest)) {
			return nil, errTruncated
		}
		t.Data, rest = rest[:n:n], rest[n:]
	case List, Map:
		if n > uint64(len(rest)) {
			return nil, errTruncated
		}
	case extension:
		return t.readExtension(rest, n)
	case invalid:
		return nil, fmt.Errorf("the byte %#x does not begin a msgpack value", src[0])
	}
	return rest, nil
}

func (l lead) number(b []byte) uint64 {
	var n uint64
	switch l.width {
	case 0:
		return uint64(l.value)
	case 1:
		n = uint64(b[0])
	case 2:
		n = uint64(binary.BigEndian.Uint16(b))
	case 4:
		n = uint64(binary.BigEndian.Uint32(b))
	default:
		return binary.BigEndian.Uint64(b)
	}
	if l.signed {
		spare := 64 - 8*l.width
		n = uint64(int64(n<<spare) >> spare)
	}
	return n
}

func (t *Token) readExtension(src []byte, size uint64) (rest []byte, err error) {
	if size >= uint64(len(src)) {
		return nil, errTruncated
	}
	t.bits, t.Data = uint64(src[0]), src[1:1+size]
	var ok bool
	switch t.bits {
	case extTimestamp, extZonedTime:
		t.Kind = Time
		_, ok = t.time()
	case extDecimal:
		t.Kind, ok = Decimal, isNumber(t.Data)
	}
	if !ok {
		return nil, fmt.Errorf("msgpack extension %d is unknown or damaged", int8(src[0]))
	}
	return src[1+size:], nil
}

func appendExtension(dst []byte, ext byte, data []byte) []byte {
	if len(data) <= math.MaxUint8 {
		dst = append(dst, 0xc7, byte(len(data)))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, 0xc9), uint32(len(data)))
	}
	return append(append(dst, ext), data...)
}

// Skip steps over the value at the front of src, checking its lengths and depth.
func Skip(src []byte) (rest []byte, err error) { return skip(src, 1, 0) }

func skip(src []byte, count int, depth int32) (rest []byte, err error) {
	if depth > limit.Depth {
		return nil, errTooDeep
	}
	var t Token
	for ; count > 0 && err == nil; count-- {
		if src, err = t.Read(src); err != nil {
			break
		}
		switch t.Kind {
		case List:
			src, err = skip(src, t.Len(), depth+1)
		case Map:
			src, err = skip(src, 2*t.Len(), depth+1)
		}
	}
	return src, err
}

// Cut is [Skip], and also returns the value.
func Cut(src []byte) (value Raw, rest []byte, err error) {
	rest, err = Skip(src)
	return src[:len(src)-len(rest)], rest, err
}

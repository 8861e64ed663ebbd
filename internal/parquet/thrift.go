package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// maxThriftDepth is well above the nesting of any structure in the format.
const maxThriftDepth = 32

var errThrift = errors.New("it is cut short or garbled")

func marshal[T any](structure *T) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), structure)
}

// unmarshal decodes the structure at the front of src, which it aliases, and returns its size.
// It walks the bytes first, since the decoder allocates whatever a list's length claims.
func unmarshal[T any](src []byte, structure *T) (size int, err error) {
	c := cursor{rest: src}
	if c.skipStruct(0); c.failed {
		return 0, errThrift
	}
	size = len(src) - len(c.rest)
	return size, thrift.Unmarshal(new(thrift.CompactProtocol), src[:size], structure)
}

func (c *cursor) skipStruct(depth int) {
	for field := c.byte(); field != 0; field = c.byte() {
		if field>>4 == 0 {
			c.uvarint() // the field's id, in the long form
		}
		if t := thrift.Type(field & 0xf); t != thrift.TRUE && t != thrift.FALSE {
			c.skipValue(t, depth+1)
		}
	}
}

func (c *cursor) skipValue(t thrift.Type, depth int) {
	if depth > maxThriftDepth {
		c.fail()
		return
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		c.take(1)
	case thrift.I16, thrift.I32, thrift.I64:
		c.uvarint()
	case thrift.DOUBLE:
		c.take(8)
	case thrift.BINARY:
		c.take(c.uvarint())
	case thrift.LIST, thrift.SET:
		c.skipList(depth)
	case thrift.STRUCT:
		c.skipStruct(depth)
	default:
		c.fail()
	}
}

func (c *cursor) skipList(depth int) {
	header := c.byte()
	count := uint64(header >> 4)
	if count == 0xf {
		count = c.uvarint()
	}
	for ; count > 0 && !c.failed; count-- {
		c.skipValue(thrift.Type(header&0xf), depth+1)
	}
}

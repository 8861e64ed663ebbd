package parquet

import "encoding/binary"

// A cursor reads from the front of some bytes. Past their end it yields zeros and is marked as
// failed, so that a caller can check once after many reads.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) take(n uint64) (taken []byte) {
	if n > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

// littleEndian reads an unsigned number of up to eight bytes.
func (c *cursor) littleEndian(size uint64) (n uint64) {
	for i, b := range c.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func (c *cursor) byte() byte { return byte(c.littleEndian(1)) }

// prefixed reads bytes that follow their 32-bit length.
func (c *cursor) prefixed() []byte { return c.take(c.littleEndian(4)) }

func (c *cursor) uvarint() uint64 {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

func (c *cursor) zigzag() int64 {
	n := c.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// Cells are the values of a page, each as the PLAIN encoding has it, except that a boolean is a byte.
type cells struct {
	kind  format.Type
	width int // 0 for byte arrays
	count int
	data  []byte
	spans []span // of the byte arrays in data
	own   []byte // behind data, unless that lies in the page
}

type span struct{ start, end uint32 }

var widths = map[format.Type]int{
	format.Boolean: 1, format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8, format.ByteArray: 0,
}

func widthOf(e *format.SchemaElement) (int, error) {
	if width, ok := widths[e.Type.V]; ok {
		return width, nil
	}
	if e.Type.V != format.FixedLenByteArray || e.TypeLength.V <= 0 {
		return 0, damaged("the column has no known type and size")
	}
	return int(e.TypeLength.V), nil
}

func (c *cells) at(i int) []byte {
	if c.width == 0 {
		return c.data[c.spans[i].start:c.spans[i].end]
	}
	return c.data[i*c.width:][:c.width]
}

// decode replaces the cells by count values of src, which they may alias. Only PLAIN may have none.
func (c *cells) decode(encoding format.Encoding, src []byte, count int) error {
	c.count, c.spans = count, c.spans[:0]
	in := &cursor{rest: src}
	err := c.decodeFrom(encoding, in)
	if err == nil && in.failed {
		return errShortPage
	}
	return err
}

func (c *cells) decodeFrom(encoding format.Encoding, in *cursor) error {
	switch {
	case c.kind == format.Boolean && (encoding == format.Plain || encoding == format.RLE):
		return c.booleans(encoding, in)
	case encoding == format.Plain && c.width == 0:
		c.plainArrays(in)
	case encoding == format.Plain:
		c.data = in.take(uint64(c.count * c.width))
	case encoding == format.ByteStreamSplit && c.width > 0 && c.kind != format.Boolean:
		return c.joinStreams(in.rest)
	case encoding == format.DeltaBinaryPacked && (c.kind == format.Int32 || c.kind == format.Int64):
		return c.deltaIntegers(in)
	case encoding == format.DeltaLengthByteArray && c.width == 0:
		return c.deltaArrays(in, make([]uint64, c.count))
	case encoding == format.DeltaByteArray && (c.width == 0 || c.kind == format.FixedLenByteArray):
		prefixes, err := decodeDeltas(in, c.count)
		if err != nil {
			return err
		}
		return c.deltaArrays(in, prefixes)
	default:
		return unsupported(fmt.Sprintf("the encoding %v of %v", encoding, c.kind))
	}
	return nil
}

func (c *cells) booleans(encoding format.Encoding, in *cursor) (err error) {
	flags := make([]uint32, c.count)
	if encoding == format.Plain {
		unpack(flags, in, 1)
	} else if flags, err = decodeRuns(flags, in.prefixed(), 1, c.count); err != nil {
		return err
	}
	c.own = resize(c.own, c.count)
	for i, flag := range flags {
		c.own[i] = byte(flag)
	}
	c.data = c.own
	return nil
}

func (c *cells) plainArrays(in *cursor) {
	c.data = in.rest
	for len(c.spans) < c.count && !in.failed {
		size := len(in.prefixed())
		end := len(c.data) - len(in.rest)
		c.spans = append(c.spans, span{uint32(end - size), uint32(end)})
	}
}

// joinStreams reads values whose first bytes come first, then all their second bytes, and so on.
func (c *cells) joinStreams(src []byte) error {
	if len(src) != c.count*c.width {
		return errShortPage
	}
	c.own = resize(c.own, len(src))
	for stream := range c.width {
		for i, b := range src[stream*c.count:][:c.count] {
			c.own[i*c.width+stream] = b
		}
	}
	c.data = c.own
	return nil
}

func (c *cells) deltaIntegers(in *cursor) error {
	numbers, err := decodeDeltas(in, c.count)
	c.own = c.own[:0]
	for i, n := range numbers {
		c.own = binary.LittleEndian.AppendUint64(c.own, n)[:(i+1)*c.width]
	}
	c.data = c.own
	return err
}

// deltaArrays reads byte arrays that each start with a prefix of the one before.
func (c *cells) deltaArrays(in *cursor, prefixes []uint64) error {
	suffixes, err := decodeDeltas(in, c.count)
	if err != nil {
		return err
	}
	var last span
	c.own = c.own[:0]
	for i, suffix := range suffixes {
		prefix, start := uint32(prefixes[i]), uint32(len(c.own))
		if prefix > last.end-last.start || c.width > 0 && prefix+uint32(suffix) != uint32(c.width) {
			return damaged("a value has an impossible length")
		}
		c.own = append(append(c.own, c.own[last.start:][:prefix]...), in.take(uint64(uint32(suffix)))...)
		if len(c.own) > maxPage {
			return errPageTooLarge
		}
		last = span{start, uint32(len(c.own))}
		c.spans = append(c.spans, last)
	}
	c.data = c.own
	return nil
}

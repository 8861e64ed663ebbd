package parquet

import (
	"hash/crc32"
	"math/bits"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// A chunk is one column of the row group that is being written.
type chunk struct {
	place
	kind format.Type

	// The open page.
	reps, defs, values []byte
	nulls              int64

	pages [][]byte // closed ones, as they are stored
	meta  format.ColumnMetaData
}

// A packer closes pages. All columns share its scratch space.
type packer struct {
	zstd                   *zstd.Encoder
	runs, body, compressed []byte
}

// newPacker starts no goroutines, since its encoder is given no stream.
func newPacker() (*packer, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
	return &packer{zstd: encoder}, err
}

func (p *packer) closePage(c *chunk) error {
	if err := p.fillBody(c); err != nil {
		return err
	}
	if len(p.body) > maxPage || len(c.defs) > maxPageEntries {
		return inColumn(c.path[0], errRowTooLarge)
	}
	p.compressed = p.zstd.EncodeAll(p.body, p.compressed[:0])
	header, err := marshal(p.header(c))
	page := append(header, p.compressed...)
	c.pages = append(c.pages, page)
	c.meta.NumValues += int64(len(c.defs))
	c.meta.Statistics.NullCount += c.nulls
	c.meta.TotalUncompressedSize += int64(len(header) + len(p.body))
	c.meta.TotalCompressedSize += int64(len(page))
	c.reps, c.defs, c.values, c.nulls = c.reps[:0], c.defs[:0], c.values[:0], 0
	return err
}

func (p *packer) header(c *chunk) *format.PageHeader {
	return &format.PageHeader{
		Type:                 format.DataPage,
		UncompressedPageSize: int32(len(p.body)),
		CompressedPageSize:   int32(len(p.compressed)),
		CRC:                  int32(crc32.ChecksumIEEE(p.compressed)),
		DataPageHeader: some(format.DataPageHeader{
			NumValues:               int32(len(c.defs)),
			Encoding:                format.Plain,
			DefinitionLevelEncoding: format.RLE,
			RepetitionLevelEncoding: format.RLE,
			Statistics:              format.Statistics{NullCount: c.nulls},
		}),
	}
}

func (p *packer) fillBody(c *chunk) error {
	p.body = p.body[:0]
	if err := p.addLevels(c.reps, c.rep); err != nil {
		return err
	}
	if err := p.addLevels(c.defs, c.def); err != nil {
		return err
	}
	if c.kind == format.Boolean {
		p.body = appendBits(p.body, c.values)
	} else {
		p.body = append(p.body, c.values...)
	}
	return nil
}

func (p *packer) addLevels(entries []byte, highest uint32) (err error) {
	if highest > 0 {
		p.runs, err = (&rle.Encoding{BitWidth: bits.Len32(highest)}).EncodeLevels(p.runs, entries)
		p.body = appendPrefixed(p.body, p.runs)
	}
	return err
}

func appendBits(dst, flags []byte) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, (len(flags)+7)/8)...)
	for i, flag := range flags {
		dst[start+i/8] |= flag << (i % 8)
	}
	return dst
}

// take returns the closed pages and their description, for a place in the file, and empties the chunk.
func (c *chunk) take(offset int64) ([][]byte, format.ColumnChunk) {
	pages, meta := c.pages, c.meta
	meta.Type, meta.PathInSchema, meta.Codec, meta.DataPageOffset = c.kind, c.path, format.Zstd, offset
	meta.Encoding = []format.Encoding{format.Plain, format.RLE}
	*c = chunk{place: c.place, kind: c.kind} // a column that was large here may be small in the next row group
	return pages, format.ColumnChunk{MetaData: meta}
}

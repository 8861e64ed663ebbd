package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/grid/grid/internal/limit"
)

const (
	// maxPage is the most that a page may expand to. It has room for the largest value.
	maxPage = 2 * limit.Value

	// A page's header does not say how long it is, and may hold whole values as statistics.
	usualHeader = 512
	maxHeader   = 16 << 20
)

var errPageTooLarge = fmt.Errorf("a page is damaged, or has more than %d MiB or %d values; export the file again, with smaller pages",
	maxPage>>20, maxPageEntries)

// A pager reads the pages of a column in one row group. What it returns is valid until the next page.
type pager struct {
	file             *io.SectionReader
	offset           int64
	codec            format.CompressionCodec
	stored, expanded []byte
}

func (p *pager) open(file *io.SectionReader, meta *format.ColumnMetaData) error {
	p.file, p.offset, p.codec = file, meta.DataPageOffset, meta.Codec
	if dictionary := meta.DictionaryPageOffset; dictionary > 0 && dictionary < p.offset {
		p.offset = dictionary
	}
	if p.codec != format.Uncompressed && decompressors[p.codec] == nil {
		return fmt.Errorf("its compression (%v) is not supported; export the file with snappy, zstd or gzip", p.codec)
	}
	return nil
}

// next returns a page's header, and its body as it is stored.
func (p *pager) next() (*format.PageHeader, []byte, error) {
	h, err := p.header()
	if err != nil {
		return nil, nil, err
	}
	if max(h.CompressedPageSize, h.UncompressedPageSize) > maxPage {
		return nil, nil, errPageTooLarge
	}
	if p.stored, err = readAt(p.stored, p.file, p.offset, int64(h.CompressedPageSize)); err != nil {
		return nil, nil, err
	}
	p.offset += int64(len(p.stored))
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(p.stored) {
		return nil, nil, damaged("a page does not match its checksum")
	}
	return h, p.stored, nil
}

func (p *pager) header() (_ *format.PageHeader, err error) {
	left := max(p.file.Size()-p.offset, 0)
	for window := int64(usualHeader); ; window *= 8 {
		if p.stored, err = readAt(p.stored, p.file, p.offset, min(window, left)); err != nil {
			return nil, err
		}
		h := new(format.PageHeader)
		size, err := unmarshal(p.stored, h)
		if err == nil {
			p.offset += int64(size)
			return h, nil
		}
		if !errors.Is(err, errThrift) || window >= min(left, maxHeader) {
			return nil, damaged("a page's header cannot be read (%v)", err)
		}
	}
}

// expand decompresses a page's body, which must come to exactly size bytes.
func (p *pager) expand(body []byte, size int) ([]byte, error) {
	if p.codec == format.Uncompressed {
		return body, nil
	}
	if size < 0 {
		return nil, damaged("a page has a negative size")
	}
	if p.expanded = resize(p.expanded, size); size == 0 {
		return nil, nil
	}
	if err := decompressors[p.codec](p.expanded[:size:size], body); err != nil {
		return nil, damaged("a page cannot be decompressed (%v)", err)
	}
	return p.expanded, nil
}

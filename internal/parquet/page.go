package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// maxPageEntries bounds memory, since a run of a few bytes can stand for any number of entries.
const maxPageEntries = 1 << 26

// oldDictionary is the name that many writers still give to both a dictionary and its indices.
const oldDictionary = format.PlainDictionary //nolint:staticcheck // deprecated for writing

// turnPage reads the column's next page, which may have no entries.
func (c *column) turnPage() error {
	if c.unread == 0 {
		return damaged("the column ends before its rows do")
	}
	h, body, err := c.pages.next()
	switch {
	case err != nil:
		return err
	case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
		return c.readDictionary(&h.DictionaryPageHeader.V, body, int(h.UncompressedPageSize))
	case h.Type == format.DataPage && h.DataPageHeader.Valid:
		return c.readV1(&h.DataPageHeader.V, body, int(h.UncompressedPageSize))
	case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
		return c.readV2(&h.DataPageHeaderV2.V, body, int(h.UncompressedPageSize))
	}
	return damaged("a page is of no known type")
}

func (c *column) readDictionary(h *format.DictionaryPageHeader, body []byte, size int) error {
	if h.Encoding != format.Plain && h.Encoding != oldDictionary {
		return unsupported("a dictionary in the encoding " + h.Encoding.String())
	}
	data, err := c.pages.expand(body, size)
	if err != nil {
		return err
	}
	if h.NumValues < 0 || h.NumValues > maxPageEntries {
		return errShortPage
	}
	return c.dictionary.decode(format.Plain, slices.Clone(data), int(h.NumValues))
}

func (c *column) readV1(h *format.DataPageHeader, body []byte, size int) error {
	if c.rep > 0 && h.RepetitionLevelEncoding != format.RLE || c.def > 0 && h.DefinitionLevelEncoding != format.RLE {
		return unsupported("the BIT_PACKED encoding of levels")
	}
	data, err := c.pages.expand(body, size)
	if err != nil {
		return err
	}
	var reps, defs []byte
	in := cursor{rest: data}
	if c.rep > 0 {
		reps = in.prefixed()
	}
	if c.def > 0 {
		defs = in.prefixed()
	}
	present, err := c.readLevels(reps, defs, int(h.NumValues))
	if err != nil {
		return err
	}
	return c.readValues(h.Encoding, in.rest, present)
}

// readV2 reads a page whose levels are not compressed.
func (c *column) readV2(h *format.DataPageHeaderV2, body []byte, size int) error {
	in := cursor{rest: body}
	reps, defs := in.take(uint64(h.RepetitionLevelsByteLength)), in.take(uint64(h.DefinitionLevelsByteLength))
	present, err := c.readLevels(reps, defs, int(h.NumValues))
	data := in.rest
	if err == nil && present > 0 && (h.IsCompressed.V || !h.IsCompressed.Valid) {
		data, err = c.pages.expand(data, size-len(reps)-len(defs))
	}
	if err != nil {
		return err
	}
	return c.readValues(h.Encoding, data, present)
}

// readLevels starts a page of count entries, and returns how many of them are values.
func (c *column) readLevels(reps, defs []byte, count int) (present int, err error) {
	switch {
	case count < 0 || int64(count) > c.unread:
		return 0, damaged("a page claims more values than its column has")
	case count > maxPageEntries:
		return 0, errPageTooLarge
	}
	c.entry, c.count, c.value, c.unread = 0, count, 0, c.unread-int64(count)
	if c.reps, err = decodeLevels(c.reps, reps, c.rep, count); err != nil || c.def == 0 {
		return count, err
	}
	c.defs, err = decodeLevels(c.defs, defs, c.def, count)
	for _, def := range c.defs {
		if def == c.def {
			present++
		}
	}
	return present, err
}

func (c *column) readValues(encoding format.Encoding, data []byte, count int) (err error) {
	if count == 0 {
		return nil
	}
	if c.indexed = encoding == format.RLEDictionary || encoding == oldDictionary; !c.indexed {
		return c.values.decode(encoding, data, count)
	}
	in := cursor{rest: data}
	width := in.byte()
	if c.indices, err = decodeRuns(c.indices, in.rest, uint(width), count); err != nil {
		return err
	}
	if int(slices.Max(c.indices)) >= c.dictionary.count {
		return damaged("a value is not in the column's dictionary")
	}
	return nil
}

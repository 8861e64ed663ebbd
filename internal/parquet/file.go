package parquet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const (
	creator  = "grid"
	notesKey = "grid"
)

var (
	errNotParquet = errors.New("this is not a Parquet file; check the file, or name its format with --input-format")
	errCutShort   = errors.New("the Parquet file is cut short; wait until it has been written, or copy it again")
	errEncrypted  = errors.New("the file is encrypted, which Grid cannot read; export it without encryption")
)

// Notes are what Grid needs beyond the schema to get back the rows that it wrote.
type notes struct {
	// Bare says that the rows were not objects, and each is the value of the only column.
	Bare bool `json:"bare,omitempty"`

	// Omitted lists the fields, by their index in the schema, whose null means that the field was left out.
	Omitted []int `json:"omitted,omitempty"`
}

// notesOf ignores the notes in a file from another program, which may have copied them to a different schema.
func notesOf(file *pq.File) (n notes, err error) {
	text, ok := file.Lookup(notesKey)
	if ok && file.Metadata().CreatedBy == creator && json.Unmarshal([]byte(text), &n) != nil {
		return n, damaged("Grid's notes in its footer are garbled")
	}
	return n, nil
}

func openFile(data io.ReaderAt, size int64) (_ *pq.File, err error) {
	defer recoverDamage(&err)
	file, err := pq.OpenFile(data, size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	switch {
	case err != nil:
		return nil, explain(err, data, size)
	case file.Metadata().EncryptionAlgorithm.Value != nil:
		return nil, errEncrypted
	}
	return file, nil
}

// explain says why the library could not open a file, which its errors tell only in their text.
func explain(cause error, data io.ReaderAt, size int64) error {
	var head, tail [len(magic)]byte
	n, err := data.ReadAt(head[:], 0)
	if n == len(head) {
		_, err = data.ReadAt(tail[:], size-int64(len(tail)))
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case strings.Contains(cause.Error(), "DecryptionConfig"):
		return errEncrypted
	case string(head[:n]) != magic[:n]:
		return errNotParquet
	case string(tail[:]) != magic || size == int64(len(magic)):
		return errCutShort
	}
	return unreadable(cause)
}

// checkChunk refuses a column's part of a row group that Grid cannot read.
func checkChunk(chunk *format.ColumnChunk, createdBy string) error {
	if chunk.FilePath != "" {
		return errors.New("its data is in another file; read the data files, and leave out this summary of them")
	}
	if strings.HasPrefix(createdBy, "DuckDB") && hasWideDeltas(&chunk.MetaData) {
		return errors.New("DuckDB's PARQUET_VERSION v2 stores its integers in a way that Grid cannot read; export the file with v1")
	}
	switch codec := chunk.MetaData.Codec; codec {
	case format.Uncompressed, format.Snappy, format.Gzip, format.Brotli, format.Zstd:
		return nil
	default: // The library has LZ4_RAW too, but on a damaged page that doubles its buffer until memory runs out.
		return fmt.Errorf("its compression (%v) is not supported; export the file with snappy, zstd or gzip", codec)
	}
}

// hasWideDeltas reports whether the deltas between 32-bit integers may take 33 bits. They should wrap around,
// but DuckDB writes them in full, and the library then returns wrong numbers and no error.
func hasWideDeltas(column *format.ColumnMetaData) bool {
	least, greatest := column.Statistics.MinValue, column.Statistics.MaxValue
	if column.Type != format.Int32 || !slices.Contains(column.Encoding, format.DeltaBinaryPacked) || len(least) != 4 || len(greatest) != 4 {
		return false
	}
	span := signed(pq.Int32.Value(greatest)) - signed(pq.Int32.Value(least))
	return span < 0 || span > math.MaxInt32 // negative for unsigned numbers on both sides of 1<<31
}

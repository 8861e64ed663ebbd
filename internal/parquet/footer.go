package parquet

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

const (
	trailerSize = 8 // the footer's length, and the magic number again

	creator  = "grid"
	notesKey = "grid"
)

var (
	errNotParquet = errors.New("this is not a Parquet file; check the file, or name its format with --input-format")
	errCutShort   = errors.New("the Parquet file is cut short; wait until it has been written, or copy it again")
)

// Notes are what Grid needs beyond the schema to get back the rows that it wrote.
type notes struct {
	// Bare says that the rows were not objects, and each is the value of the only column.
	Bare bool `json:"bare,omitempty"`

	// Omitted lists the fields, by their index in the schema, whose null means that the field was left out.
	Omitted []int `json:"omitted,omitempty"`
}

// notesOf ignores the notes in a file from another program, which may have copied them to a different schema.
func notesOf(footer *format.FileMetaData) (n notes, err error) {
	for _, pair := range footer.KeyValueMetadata {
		if pair.Key == notesKey && footer.CreatedBy == creator && json.Unmarshal([]byte(pair.Value), &n) != nil {
			return n, damaged("Grid's notes in its footer are garbled")
		}
	}
	return n, nil
}

func readFooter(file *io.SectionReader) (*format.FileMetaData, error) {
	size, err := footerSize(file)
	if err != nil {
		return nil, err
	}
	data, err := readAt(nil, file, file.Size()-trailerSize-size, size)
	if err != nil {
		return nil, err
	}
	footer := new(format.FileMetaData)
	if _, err := unmarshal(data, footer); err != nil {
		return nil, damaged("its footer cannot be read (%v)", err)
	}
	if footer.EncryptionAlgorithm.Value != nil {
		return nil, errEncrypted
	}
	return footer, nil
}

func footerSize(file *io.SectionReader) (int64, error) {
	head, err := readAt(nil, file, 0, min(file.Size(), int64(len(magic))))
	switch {
	case err != nil:
		return 0, err
	case string(head) == encryptedMagic:
		return 0, errEncrypted
	case string(head) != magic[:len(head)]:
		return 0, errNotParquet
	case file.Size() < int64(len(magic))+trailerSize:
		return 0, errCutShort
	}
	trailer, err := readAt(nil, file, file.Size()-trailerSize, trailerSize)
	if err != nil {
		return 0, err
	}
	if string(trailer[4:]) != magic {
		return 0, errCutShort
	}
	return int64(binary.LittleEndian.Uint32(trailer)), nil
}

// readAt reads a part of the file into buf's memory, if that is large enough.
func readAt(buf []byte, file *io.SectionReader, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > file.Size()-offset {
		return nil, damaged("it points to %d bytes at offset %d, outside itself", size, offset)
	}
	buf = resize(buf, int(size))
	switch n, err := file.ReadAt(buf, offset); {
	case n == len(buf):
		return buf, nil
	case errors.Is(err, io.EOF):
		return nil, errCutShort
	default:
		return nil, err
	}
}

// resize returns n elements of any content, in s's memory if they fit.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}

package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Each of the decompressors fills dst exactly, and never writes more, whatever src claims.
var decompressors = map[format.CompressionCodec]func(dst, src []byte) error{
	format.Snappy: expandSnappy,
	format.Gzip:   expandGzip,
	format.Brotli: func(dst, src []byte) error { return drain(dst, brotli.NewReader(bytes.NewReader(src))) },
	format.Zstd:   expandZstd,
	format.Lz4Raw: expandLZ4,
	format.Lz4:    expandHadoopLZ4,
}

var errSize = errors.New("it does not have the size that its header gives")

func checkSize(got, want int, err error) error {
	if err == nil && got != want {
		return errSize
	}
	return err
}

func expandSnappy(dst, src []byte) error {
	size, err := snappy.DecodedLen(src)
	if err = checkSize(size, len(dst), err); err == nil {
		_, err = snappy.Decode(dst, src)
	}
	return err
}

func expandGzip(dst, src []byte) error {
	r, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return drain(dst, r)
}

// drain reads on to the end of r, which is where a checksum is verified.
func drain(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return checkSize(int(extra), 0, err)
}

// zstdDecoder starts no goroutines, since it is given no stream.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

func expandZstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	copy(dst, out) // in case the decoder moved it
	return checkSize(len(out), len(dst), err)
}

func expandLZ4(dst, src []byte) error {
	size, err := lz4.UncompressBlock(src, dst)
	return checkSize(size, len(dst), err)
}

// expandHadoopLZ4 reads blocks that each follow their two sizes. Some writers gave a bare block the same name.
func expandHadoopLZ4(dst, src []byte) error {
	in, out := cursor{rest: src}, cursor{rest: dst}
	for len(in.rest) >= 8 {
		sizes := in.take(8)
		expanded, stored := out.take(uint64(binary.BigEndian.Uint32(sizes))), in.take(uint64(binary.BigEndian.Uint32(sizes[4:])))
		if in.failed || out.failed || expandLZ4(expanded, stored) != nil {
			break
		}
		if len(in.rest) == 0 && len(out.rest) == 0 {
			return nil
		}
	}
	return expandLZ4(dst, src)
}

// Package shuffle carries pairs from mappers to reducers, grouped and in key order.
//
// A map job feeds a [Sorter], which writes one local file of runs. Each run is
// wholly sorted and not partitioned, so the ranges of the reducers can be chosen
// afterwards, by [Splitters], from samples of what was really emitted. [Locate]
// turns a range into extents of the file, and [Reduce] or [Join] merges extents.
//
// # File format
//
//	file  = run*
//	run   = group+ mark+
//	group = key value+                      keys strictly increase within a run
//	key   = uvarint(size<<1) bytes          encoded by package sortkey
//	value = uvarint(size<<1 | 1) bytes      encoded by package codec; no bytes if V has no size
//	mark  = uint64, little-endian           the file offset of a group
//
// The marks are the index. The first group of a run has one, and so has each
// group that starts markStride bytes or more after the last mark. An extent is
// a sequence of whole groups and refers to nothing outside itself, so it can be
// copied anywhere. The files last no longer than the run of a task: they carry
// no version and are never synced.
//
// # Memory
//
// A sorter or a merge holds at most its budget, plus the one pair it is working
// on. Big buffers are reused, so nothing that user code sees may alias them.
package shuffle

import (
	"encoding/binary"
	"errors"

	"github.com/grid/grid/internal/sortkey"
)

// ErrBadPair marks a fault of an emitted key or value, which a retry would only repeat.
var ErrBadPair = errors.New("cannot emit")

// Output describes the file of a map job. It takes a few kilobytes at most.
type Output struct {
	Runs    []Run    `json:"runs,omitempty"`
	Samples []Sample `json:"samples,omitempty"`
	Records int64    `json:"records"` // pairs in the file, so after combining
	Bytes   int64    `json:"bytes"`   // the sum of the sizes of the runs
}

// A Run is a sorted part of a file: Size bytes of groups, and then their marks.
type Run struct {
	Offset int64 `json:"offset"`
	Size   int64 `json:"size"`
	Marks  int   `json:"marks"`
}

// A Range holds the encoded keys with Lo <= key < Hi. An empty Hi is no bound.
type Range struct {
	Lo []byte `json:"lo,omitempty"`
	Hi []byte `json:"hi,omitempty"`
}

// An Extent is a self-contained, sorted part of a file.
type Extent struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	Right  bool   `json:"right,omitempty"` // it is of the second side of a [Join]
}

// Check reports whether K can be a key and V a value.
func Check[K, V any]() error {
	_, _, err := codecs[K, V]()
	return err
}

func codecs[K, V any]() (*sortkey.Codec[K], *valueCodec[V], error) {
	keys, keyErr := sortkey.For[K]()
	values, valueErr := newValueCodec[V]()
	return keys, values, errors.Join(keyErr, valueErr)
}

const (
	markStride = 16 << 10
	markSize   = 8
)

// An item is a key or a value. Its tag gives its kind and size.
type itemKind uint8

const (
	keyItem itemKind = iota
	valueItem
	noItem // what a cursor is at once it has ended or failed
)

const maxTagSize = binary.MaxVarintLen32

func appendTag(dst []byte, kind itemKind, size int) []byte {
	return binary.AppendUvarint(dst, uint64(size)<<1|uint64(kind))
}

// parseTag reads the tag that src starts with. If there is none, tagSize <= 0.
func parseTag(src []byte) (kind itemKind, size, tagSize int) {
	tag, tagSize := binary.Uvarint(src)
	return itemKind(tag & 1), int(tag >> 1), tagSize
}

// cutItem returns the content of the whole item that src starts with, and what follows it.
func cutItem(src []byte) (content, rest []byte) {
	_, size, tagSize := parseTag(src)
	return src[tagSize:][:size], src[tagSize+size:]
}

// prefixOf returns the first eight bytes of key, padded with zeros, as a number.
// Keys with different prefixes are in the order of their prefixes.
func prefixOf(key []byte) uint64 {
	if cap(key) >= 8 {
		return binary.BigEndian.Uint64(key[:8]) &^ (^uint64(0) >> (8 * uint(len(key))))
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

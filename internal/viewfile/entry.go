// Package viewfile is the format of a view on disk, and the way a task process
// reads one while its node keeps appending to it.
//
// A file is a run of entries and nothing else. Integers are little-endian:
//
//	superseded   8 bytes  sequence of the write or delete that replaced the entry
//	generation   8 bytes  sequence of the write that made it
//	key length   4 bytes  the top bit says that an expiry follows
//	value length 4 bytes
//	expiry       8 bytes  Unix milliseconds; only if the record expires
//	key, value
//
// Only the first field ever changes, and only once. A reader at some position
// takes an entry as live if it was superseded after that position, so any number
// of snapshots share one file without locks.
//
// The field starts as all 0xFF bytes, which makes it safe to read while it is
// being written: any mix of 0xFF and the new bytes is at least the new value,
// and that is past the position of every snapshot taken before the write.
//
// Files do not outlive the node that wrote them, so they carry neither a version
// nor a checksum.
package viewfile

import (
	"encoding/binary"
	"math"
	"unsafe"
)

const (
	generationAt  = 8
	keyLengthAt   = 16
	valueLengthAt = 20
	headerSize    = 24
	expirySize    = 8

	hasExpiry     = 1 << 31
	notSuperseded = math.MaxUint64
)

// A Record is one version of a key's value.
type Record struct {
	Key        string
	Value      []byte
	Generation uint64 // the stream sequence of the write
	Expires    int64  // Unix milliseconds, or 0 for never
}

// Expired reports whether r is due at now, in Unix milliseconds.
func (r *Record) Expired(now int64) bool {
	return r.Expires != 0 && r.Expires <= now
}

// An Entry is the bytes of a file from the start of one entry onwards. Its
// methods trust those bytes; data from another process is read through a [Page].
type Entry []byte

// AppendEntry appends r to data as an entry that has not been superseded.
func AppendEntry(data []byte, r *Record) []byte {
	keyLength := uint32(len(r.Key))
	if r.Expires != 0 {
		keyLength |= hasExpiry
	}
	data = binary.LittleEndian.AppendUint64(data, notSuperseded)
	data = binary.LittleEndian.AppendUint64(data, r.Generation)
	data = binary.LittleEndian.AppendUint32(data, keyLength)
	data = binary.LittleEndian.AppendUint32(data, uint32(len(r.Value)))
	if r.Expires != 0 {
		data = binary.LittleEndian.AppendUint64(data, uint64(r.Expires))
	}
	return append(append(data, r.Key...), r.Value...)
}

// MarkSize is how many bytes [Entry.Supersede] changes at the start of an entry.
const MarkSize = 8

// Supersede marks e as replaced by the write or delete at sequence.
func (e Entry) Supersede(sequence uint64) {
	binary.LittleEndian.PutUint64(e, sequence)
}

// Superseded reports whether e has been replaced at any position.
func (e Entry) Superseded() bool {
	return e.supersededAt() != notSuperseded
}

// Size returns the length of the whole entry. It needs only the header.
func (e Entry) Size() int {
	_, _, end := e.layout()
	return end
}

// Key returns the entry's key, which aliases e.
func (e Entry) Key() string {
	key, value, _ := e.layout()
	return aliasString(e[key:value])
}

// Decode sets r to the entry's record, which aliases e.
func (e Entry) Decode(r *Record) {
	key, value, end := e.layout()
	r.Key = aliasString(e[key:value])
	r.Value = e[value:end:end] // so that appending to it cannot reach the next entry
	r.Generation = binary.LittleEndian.Uint64(e[generationAt:])
	r.Expires = 0
	if key > headerSize {
		r.Expires = int64(binary.LittleEndian.Uint64(e[headerSize:]))
	}
}

func (e Entry) supersededAt() uint64 {
	return binary.LittleEndian.Uint64(e)
}

// whole returns the size of the entry, and whether e holds all of it.
func (e Entry) whole() (size int, ok bool) {
	if len(e) < headerSize {
		return headerSize, false
	}
	_, _, size = e.layout()
	return size, size <= len(e)
}

// layout returns where the key and the value start, and where the entry ends.
func (e Entry) layout() (key, value, end int) {
	keyLength := binary.LittleEndian.Uint32(e[keyLengthAt:headerSize])
	key = headerSize + int(keyLength/hasExpiry)*expirySize
	value = key + int(keyLength&^hasExpiry)
	return key, value, value + int(binary.LittleEndian.Uint32(e[valueLengthAt:headerSize]))
}

func aliasString(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

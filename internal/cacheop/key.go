package cacheop

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/limit"
)

const maxKeyParts = 16

// An Address is where a record is.
type Address struct {
	Partition int

	// Entry is the key as stored: the affinity key and then the other parts, joined by dots. Each
	// part has "=" and two hex digits for a byte that a NATS key cannot hold, and is "=" if empty.
	Entry string
}

func (i *Info) parts() int { return max(1, len(i.Key)) }

// affinityPart returns the position of the affinity key, or -1 if it is the whole of a longer key.
func (i *Info) affinityPart() int {
	if i.parts() == 1 {
		return 0
	}
	return slices.Index(i.Key, i.Affinity)
}

// Address returns where the record with a key is. The key is anything that [affinity.KeyOf] takes.
func (i *Info) Address(value any) (Address, error) {
	key, err := i.keyOf(value)
	if err != nil {
		return Address{}, err
	}
	if len(key) != i.parts() {
		return Address{}, i.wrongParts(key)
	}
	size := 0
	for _, part := range key {
		size += len(part)
	}
	if size > limit.RecordKey {
		return Address{}, fmt.Errorf("a key of %d bytes is past the limit of %d", size, limit.RecordKey)
	}
	hashed := key
	if at := i.affinityPart(); at >= 0 && len(key) > 1 {
		hashed, key = key[at:at+1], slices.Concat(key[at:at+1], key[:at], key[at+1:])
	}
	return Address{hashed.Partition(i.Partitions()), encodeKey(key)}, nil
}

func (i *Info) keyOf(value any) (affinity.Key, error) {
	if err := i.CheckKeyType(reflect.TypeOf(value)); err != nil {
		return nil, err
	}
	return affinity.KeyOf(value)
}

// CheckKeyType refuses a struct whose fields, which stand for the key's parts by position,
// are named as if they were in another order.
func (i *Info) CheckKeyType(t reflect.Type) error {
	if t == nil || t.Kind() != reflect.Struct || t.NumField() != len(i.Key) {
		return nil
	}
	for at := range t.NumField() {
		name := t.Field(at).Name
		if named := slices.IndexFunc(i.Key, func(part string) bool { return strings.EqualFold(part, name) }); named >= 0 && named != at {
			return fmt.Errorf("the fields of %s must be in the order of the key of cache %s: %s", t, i.Name, strings.Join(i.Key, ", "))
		}
	}
	return nil
}

func (i *Info) wrongParts(key affinity.Key) error {
	if i.parts() == 1 {
		return fmt.Errorf("the keys of cache %s have one part, but %.80q has %d", i.Name, key.String(), len(key))
	}
	return fmt.Errorf("the keys of cache %s have the parts %s, but %.80q has %d", i.Name, strings.Join(i.Key, ", "), key.String(), len(key))
}

// Group returns the partition of an affinity key, and what its records' entries are or begin with.
// It also takes the whole key of one of those records.
func (i *Info) Group(value any) (Address, error) {
	key, err := i.keyOf(value)
	switch {
	case err != nil:
		return Address{}, err
	case i.affinityPart() < 0:
		return i.Address(key)
	case len(key) == i.parts():
		key = key[i.affinityPart():][:1]
	case len(key) != 1:
		return Address{}, i.wrongParts(key)
	}
	return Address{key.Partition(i.Partitions()), encodeKey(key)}, nil
}

// InGroup reports whether an entry belongs to an affinity key's group.
func InGroup(entry, group string) bool {
	rest, ok := strings.CutPrefix(entry, group)
	return ok && (rest == "" || rest[0] == '.')
}

// FirstPart returns an entry's first part.
func FirstPart(entry string) string {
	first, _, _ := strings.Cut(entry, ".")
	return first
}

// AppendKey appends the parts of an entry's key, in their declared order.
func (i *Info) AppendKey(key affinity.Key, entry string) affinity.Key {
	start := len(key)
	for part := range strings.SplitSeq(entry, ".") {
		key = append(key, unescape(part))
	}
	if at := i.affinityPart(); at > 0 && start+at < len(key) {
		first := key[start]
		copy(key[start:], key[start+1:start+at+1])
		key[start+at] = first
	}
	return key
}

func plain(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '/'
}

func encodeKey(key affinity.Key) string {
	const hex = "0123456789ABCDEF"
	entry := make([]byte, 0, 64)
	for i, part := range key {
		if i > 0 {
			entry = append(entry, '.')
		}
		if part == "" {
			entry = append(entry, '=')
		}
		for j := range len(part) {
			if c := part[j]; plain(c) {
				entry = append(entry, c)
			} else {
				entry = append(entry, '=', hex[c>>4], hex[c&15])
			}
		}
	}
	return string(entry)
}

func unescape(part string) string {
	if strings.IndexByte(part, '=') < 0 {
		return part
	}
	var text []byte
	for i := 0; i < len(part); i++ {
		if part[i] != '=' {
			text = append(text, part[i])
		} else if c, err := strconv.ParseUint(part[i+1:min(i+3, len(part))], 16, 8); err == nil {
			text, i = append(text, byte(c)), i+2
		}
	}
	return string(text)
}

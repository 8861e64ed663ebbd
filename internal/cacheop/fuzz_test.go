package cacheop

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/limit"
)

var natsKey = regexp.MustCompile(`^[-/_=a-zA-Z0-9]+(\.[-/_=a-zA-Z0-9]+)*$`)

// FuzzKey holds that any key has an entry that NATS takes and that gives the key back,
// and that a record is in the group of its own affinity key and no other.
func FuzzKey(f *testing.F) {
	for shape := range uint8(5) {
		f.Add("a", "a.b", "", shape)
		f.Add("=41", "\xff*", "=", shape)
	}
	shapes := []Config{{}, {Key: []string{"x", "y", "z"}}}
	for _, field := range shapes[1].Key {
		shapes = append(shapes, Config{Key: shapes[1].Key, Affinity: field})
	}
	f.Fuzz(func(t *testing.T, x, y, z string, shape uint8) {
		info := &Info{Config: shapes[int(shape)%len(shapes)], Namespace: Namespace{Partitions: 32}}
		key := affinity.Key{x, y, z}[:info.parts()]
		address, err := info.Address(key)
		if tooLong := len(strings.Join(key, "")) > limit.RecordKey; tooLong != (err != nil) {
			t.Fatalf("too long: %v, but the error is %v", tooLong, err)
		} else if tooLong {
			return
		}
		if back := info.AppendKey(nil, address.Entry); !natsKey.MatchString(address.Entry) || !slices.Equal(back, key) {
			t.Fatalf("%q has the entry %q, which gives %q", key, address.Entry, back)
		}
		if at := info.affinityPart(); at >= 0 {
			for _, candidate := range []string{x, y, z} {
				group, err := info.Group(candidate)
				in := InGroup(address.Entry, group.Entry) && group.Partition == address.Partition
				if err != nil || in != (candidate == key[at]) {
					t.Fatalf("%q is in the group of %q: %v, %v", key, candidate, in, err)
				}
			}
		}
	})
}

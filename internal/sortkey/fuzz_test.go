package sortkey

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
)

type fuzzKey struct {
	Words []string
	N     int32
	F     float64
	Tail  string
}

func (k fuzzKey) compare(other fuzzKey) int {
	return cmp.Or(slices.Compare(k.Words, other.Words), cmp.Compare(k.N, other.N), cmp.Compare(k.F, other.F), cmp.Compare(k.Tail, other.Tail))
}

// FuzzOrder holds that encodings compare as their keys do, and decode to them.
func FuzzOrder(f *testing.F) {
	f.Add("a b", "a\x00 b", int32(-1), int32(1), 0.0, -1.5, "", "\x00\x01")
	f.Add("", "", int32(7), int32(7), 2.0, 2.0, "x\x00", "x")
	f.Fuzz(func(t *testing.T, words1, words2 string, n1, n2 int32, f1, f2 float64, tail1, tail2 string) {
		x, y := fuzzKey{strings.Fields(words1), n1, f1, tail1}, fuzzKey{strings.Fields(words2), n2, f2, tail2}
		encodedX, decodedX := encode(t, x)
		encodedY, _ := encode(t, y)
		if got, want := bytes.Compare(encodedX, encodedY), x.compare(y); got != want || decodedX.compare(x) != 0 {
			t.Fatalf("%+v decodes as %+v, and compares with %+v as %d, want %d", x, decodedX, y, got, want)
		}
	})
}

type everyPart struct {
	Lists [][]byte
	Flag  bool
	Small float32
	Time  time.Time
	Addr  netip.Addr
	Array [2]uint16
	Text  string
}

// FuzzDecode holds that any bytes are refused, or else give a key that survives its own encoding.
func FuzzDecode(f *testing.F) {
	seed, _ := encode(f, everyPart{[][]byte{{0, 1}, nil}, true, -1, time.Unix(1, 2), netip.MustParseAddr("fe80::1%eth0"), [2]uint16{1, 2}, "x"})
	f.Add(seed)
	f.Add(seed[:len(seed)/2])
	c, err := For[everyPart]()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var key everyPart
		if c.Decode(data, &key) != nil {
			return
		}
		once, decoded := encode(t, key)
		if twice, _ := encode(t, decoded); !bytes.Equal(once, twice) {
			t.Fatalf("%+v is encoded as %x, and then as %x", key, once, twice)
		}
	})
}

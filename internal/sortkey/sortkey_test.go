package sortkey

import (
	"bytes"
	"cmp"
	"log/slog"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"pgregory.net/rapid"
)

func encode[K any](t rapid.TB, key K) (encoded []byte, decoded K) {
	t.Helper()
	c, err := For[K]()
	if err != nil {
		t.Fatal(err)
	}
	if encoded, err = c.Append([]byte("kept"), &key); err != nil {
		t.Fatal(err)
	}
	encoded = bytes.TrimPrefix(encoded, []byte("kept"))
	if err := c.Decode(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	return encoded, decoded
}

func checkOrder[K any](t *testing.T, keys *rapid.Generator[K], compare func(K, K) int) {
	t.Run(reflect.TypeFor[K]().Name(), rapid.MakeCheck(func(t *rapid.T) {
		drawn := rapid.SliceOfN(keys, 6, 6).Draw(t, "keys")
		for _, x := range drawn {
			left, decoded := encode(t, x)
			if compare(x, decoded) != 0 {
				t.Fatalf("%v came back as %v", x, decoded)
			}
			for _, y := range drawn {
				if right, _ := encode(t, y); bytes.Compare(left, right) != compare(x, y) {
					t.Fatalf("%v and %v are encoded as %x and %x", x, y, left, right)
				}
			}
		}
	}))
}

var (
	awkwardBytes   = rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 'a', 0xFF}), 0, 3)
	awkwardStrings = rapid.Map(awkwardBytes, func(b []byte) string { return string(b) })
	awkwardFloats  = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{
		0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1),
	}))
)

func TestNumbersAndStrings(t *testing.T) {
	checkOrder(t, rapid.Int(), cmp.Compare)
	checkOrder(t, rapid.Int8(), cmp.Compare)
	checkOrder(t, rapid.Int32(), cmp.Compare)
	checkOrder(t, rapid.Uint16(), cmp.Compare)
	checkOrder(t, rapid.Uint64(), cmp.Compare)
	checkOrder(t, rapid.Make[slog.Level](), cmp.Compare) // by number, although it has a text
	checkOrder(t, awkwardFloats, cmp.Compare)
	checkOrder(t, rapid.Map(awkwardFloats, func(f float64) float32 { return float32(f) }), cmp.Compare)
	checkOrder(t, awkwardStrings, cmp.Compare)
	checkOrder(t, awkwardBytes, bytes.Compare)
	if encoded, _ := encode(t, "a\x00b"); string(encoded) != "a\x00b" {
		t.Errorf("a whole-key string is encoded as %q", encoded)
	}
}

func TestTimesAndAddresses(t *testing.T) {
	checkOrder(t, rapid.Custom(func(t *rapid.T) time.Time {
		zone := time.FixedZone("", 3600*rapid.IntRange(-2, 2).Draw(t, "zone"))
		return time.Unix(rapid.Int64Range(-1e12, 1e12).Draw(t, "s"), rapid.Int64Range(0, 1e9).Draw(t, "ns")).In(zone)
	}), time.Time.Compare)
	if _, zero := encode(t, time.Time{}.In(time.FixedZone("", 60))); zero != (time.Time{}) {
		t.Errorf("the zero time came back as %#v", zero)
	}
	checkOrder(t, rapid.Custom(func(t *rapid.T) netip.AddrPort {
		size := rapid.SampledFrom([]int{0, 4, 16}).Draw(t, "size")
		addr, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "address"))
		return netip.AddrPortFrom(addr.WithZone(awkwardStrings.Draw(t, "zone")), rapid.Uint16().Draw(t, "port"))
	}), netip.AddrPort.Compare)
}

type composite struct {
	Name    string
	Ignored *int `json:"-"`
	flag    bool
	data    []byte
	pair    [2]int8
	id      [1]byte
	Kids    []composite
}

func drawComposite(t *rapid.T) composite {
	c := composite{Name: awkwardStrings.Draw(t, "name"), Ignored: new(int), flag: rapid.Bool().Draw(t, "flag")}
	if rapid.Bool().Draw(t, "detailed") {
		c.data = awkwardBytes.Draw(t, "data")
		c.pair, c.id = rapid.Make[[2]int8]().Draw(t, "pair"), rapid.Make[[1]byte]().Draw(t, "id")
	}
	c.Kids = rapid.SliceOfN(rapid.Custom(drawComposite), 0, rapid.SampledFrom([]int{0, 0, 0, 2}).Draw(t, "most")).Draw(t, "kids")
	return c
}

func compareComposites(x, y composite) int {
	rank := map[bool]int{true: 1}
	return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(rank[x.flag], rank[y.flag]), bytes.Compare(x.data, y.data),
		slices.Compare(x.pair[:], y.pair[:]), cmp.Compare(x.id[0], y.id[0]), slices.CompareFunc(x.Kids, y.Kids, compareComposites))
}

func TestComposites(t *testing.T) {
	checkOrder(t, rapid.Custom(drawComposite), compareComposites)
	checkOrder(t, rapid.SliceOfN(awkwardStrings, 0, 3), slices.Compare)
}

// A symbol holds a pointer, so only its text can be a key.
type symbol struct{ name unique.Handle[string] }

func (s symbol) MarshalText() ([]byte, error) { return []byte(s.name.Value()), nil }

func (s *symbol) UnmarshalText(text []byte) error {
	s.name = unique.Make(string(text))
	return nil
}

func TestTextStandsInForPointers(t *testing.T) {
	checkOrder(t, rapid.Map(awkwardStrings, func(s string) symbol { return symbol{unique.Make(s)} }),
		func(x, y symbol) int { return cmp.Compare(x.name.Value(), y.name.Value()) })
}

func checkRefused[K any](t *testing.T, want string) {
	t.Helper()
	if _, err := For[K](); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestRefusals(t *testing.T) {
	type inner struct{ Tags map[string]int }
	checkRefused[*int](t, "*int cannot be a key: it has no order; use the value it points to")
	checkRefused[[]any](t, "its elements have type interface {}, which has no order; use a concrete type")
	checkRefused[struct{ In []inner }](t, "field In[].Tags has type map[string]int, which has no order; use a struct")
	checkRefused[struct {
		time.Time // its MarshalText would leave User out
		User      *string
	}](t, "field User has type *string")
}

func TestDecodeRefusesWhatIsNotAWholeKey(t *testing.T) {
	type key struct {
		Names []string
		At    time.Time
		Addr  netip.Addr
		ID    [2]byte
		Score float32
	}
	encoded, k := encode(t, key{Names: []string{"a\x00"}, Addr: netip.IPv6Loopback()})
	c, err := For[key]()
	if err != nil {
		t.Fatal(err)
	}
	longer := append(encoded, 0)
	for n := range len(longer) + 1 {
		if err := c.Decode(longer[:n], &k); (err == nil) != (n == len(encoded)) {
			t.Errorf("%d of %d bytes: %v", n, len(encoded), err)
		}
	}
}

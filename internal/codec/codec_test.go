package codec

import (
	"encoding/json"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/grid/grid/internal/limit"
)

type (
	point struct{ X, Y int }
	Base  struct {
		ID int `json:"id"`
	}
	tree struct {
		Name string  `json:"name"`
		Kids []*tree `json:"kids,omitempty"`
	}
	chain struct{ Next *chain }
	stamp time.Time
	// pair has only JSON methods, and is a list in JSON.
	pair struct{ a, b int }
)

func (p pair) MarshalJSON() ([]byte, error) { return json.Marshal([]int{p.a, p.b}) }

func (p *pair) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(text, &[]*int{&p.a, &p.b})
}

// day replaces the JSON methods of time.Time, and inherits its text methods.
type day struct{ time.Time }

func (d day) MarshalJSON() ([]byte, error) { return json.Marshal(d.Format(time.DateOnly)) }

func (d *day) UnmarshalJSON(text []byte) (err error) {
	d.Time, err = time.Parse(`"`+time.DateOnly+`"`, string(text))
	return err
}

func encode[T any](t testing.TB, v T) []byte {
	t.Helper()
	data, err := Marshal(v)
	if err != nil {
		t.Fatalf("Marshal(%#v): %v", v, err)
	}
	return data
}

func toJSON(t testing.TB, data []byte) string {
	t.Helper()
	text, rest, err := AppendJSON(nil, data)
	if err != nil || len(rest) > 0 {
		t.Fatalf("AppendJSON(%x): %d bytes left, error %v", data, len(rest), err)
	}
	return string(text)
}

// travels checks that v comes back equal, and prints as wantJSON on the way.
func travels[T any](t *testing.T, v T, wantJSON string) {
	t.Helper()
	data := encode(t, v)
	if got := toJSON(t, data); got != wantJSON {
		t.Errorf("%T prints as %s, want %s", v, got, wantJSON)
	}
	if got, err := Unmarshal[T](data); err != nil || !reflect.DeepEqual(got, v) {
		t.Errorf("%#v came back as %#v, error %v", v, got, err)
	}
}

// converts checks that from, once encoded, decodes as want.
func converts[T any](t *testing.T, from any, want T) {
	t.Helper()
	if got, err := Unmarshal[T](encode(t, from)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%#v decoded as %#v, error %v; want %#v", from, got, err, want)
	}
}

func refuses[T any](t *testing.T, from any, want string) {
	t.Helper()
	_, err := Unmarshal[T](encode(t, from))
	failsWith(t, err, want)
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

type object = map[string]any

func TestScalarsAndCollections(t *testing.T) {
	travels(t, uint64(math.MaxUint64), "18446744073709551615")
	travels(t, int64(math.MinInt64), "-9223372036854775808")
	travels(t, float32(0.1), "0.1")
	travels(t, []float64{math.Inf(1), math.Inf(-1), 1e-7}, `["+Inf","-Inf",1e-7]`)
	travels(t, "<a\xff\xc3>é\n", `"<a\udcff\udcc3>é\n"`)
	travels(t, [][]byte{nil, {}, {1}}, `[null,"","AQ=="]`)
	travels(t, [][]int{nil, {}}, `[null,[]]`)
	travels(t, []map[string]int{nil, {}}, `[null,{}]`)
	travels(t, [2]byte{1, 2}, `[1,2]`)
	travels(t, make([]struct{}, 2), `[{},{}]`)
	travels(t, make([]int, 5000), "["+strings.Repeat("0,", 4999)+"0]")
	travels(t, map[string]int{"b": 1, "aa": 2}, `{"aa":2,"b":1}`)
	travels(t, map[int]bool{300: true, -1: false, 2: true}, `{"-1":false,"2":true,"300":true}`)
	travels(t, map[point]int{{2, 0}: 1, {-1, 5}: 2}, `{"{\"X\":-1,\"Y\":5}":2,"{\"X\":2,\"Y\":0}":1}`)
	travels(t, []any{nil, true, int64(200), uint64(1 << 63), 1.5, "s", []byte{1}, []any{}, object{}},
		`[null,true,200,9223372036854775808,1.5,"s","AQ==",[],{}]`)
	travels(t, tree{"a", []*tree{{Name: "b"}, nil}}, `{"name":"a","kids":[{"name":"b"},null]}`)
}

func TestTypesWithTheirOwnEncoding(t *testing.T) {
	travels(t, new(big.Int).Lsh(big.NewInt(1), 70), `"1180591620717411303424"`)
	travels(t, map[netip.Addr]int{netip.MustParseAddr("::1"): 1}, `{"::1":1}`)
	travels(t, day{time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)}, `"2024-03-01"`)
	travels(t, []pair{{1, 2}}, `[[1,2]]`)
	travels(t, json.Number("1.50"), `1.50`)
	const exact = `{"z":[1.10,1e400,-0,123456789012345678901234567890],"a":"é"}`
	travels(t, json.RawMessage(exact), exact)
	travels(t, []Raw{encode(t, point{1, 2}), {0xc0}}, `[{"X":1,"Y":2},null]`)
	converts(t, Raw(nil), Raw{0xc0})
	converts(t, json.RawMessage(`{"X":1.0,"Y":2e1}`), point{1, 20})
}

func TestTimesKeepTheirOffset(t *testing.T) {
	india := time.Date(2024, 3, 1, 12, 0, 0, 5, time.FixedZone("", 19800))
	travels(t, time.Time{}, `"0001-01-01T00:00:00Z"`)
	travels(t, stamp(india.UTC()), `"2024-03-01T06:30:00.000000005Z"`)
	travels(t, india, `"2024-03-01T12:00:00.000000005+05:30"`)
	travels(t, any(india), `"2024-03-01T12:00:00.000000005+05:30"`)
	travels(t, india.In(time.FixedZone("", -17762)), `"2024-03-01T01:33:58.000000005-04:56:02"`)
	if got, err := Unmarshal[time.Time](encode(t, time.Now())); err != nil || got.Location() == time.Local {
		t.Errorf("came back in %v, error %v", got.Location(), err)
	}
	_, err := Marshal(india.AddDate(9000, 0, 0))
	failsWith(t, err, "convert it to UTC")
}

func TestStructFields(t *testing.T) {
	type mean struct{ sum, n int }
	travels(t, mean{7, 2}, `{"sum":7,"n":2}`)

	type tagged struct {
		A int       `json:"a,omitempty"`
		B []int     `json:"b,omitzero"`
		C time.Time `json:"c,omitzero"`
		D func()    `json:"-"`
	}
	travels(t, tagged{B: []int{}}, `{"b":[]}`)

	type embedding struct {
		*Base
		point
		Y string
		sync.Mutex
	}
	travels(t, &embedding{Y: "y"}, `{"X":0,"Y":"y"}`)
	travels(t, &embedding{Base: &Base{3}, point: point{X: 1}}, `{"id":3,"X":1,"Y":""}`)

	type event struct {
		time.Time
		Count int
	}
	travels(t, event{Count: 2}, `{"Time":"0001-01-01T00:00:00Z","Count":2}`)

	type wide struct {
		A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q int8 `json:",omitempty"`
	}
	travels(t, wide{C: 1, Q: 2}, `{"C":1,"Q":2}`)
}

func TestConversions(t *testing.T) {
	converts(t, 3, 3.0)
	converts(t, 3.0, uint8(3))
	converts(t, nil, point{})
	converts(t, []any{nil, "a"}, []string{"", "a"})
	converts(t, object{"y": 2, "other": object{"a": []int{1}}, "x": 1}, point{1, 2})
	converts(t, json.RawMessage(`{"X":1,"x":9,"y":9,"Y":null}`), point{1, 0})
	converts(t, map[int]int{1: 2}, any(object{"1": int64(2)}))
	converts(t, object{"1": 2}, map[int]int{1: 2})
}

func TestValuesThatDoNotFit(t *testing.T) {
	type order struct {
		Items []map[string]int8 `json:"items"`
	}
	refuses[order](t, object{"items": []any{nil, object{"n": 300}}},
		`field items[1]["n"]: expected a whole number from -128 to 127, got 300`)
	refuses[uint64](t, -1, "from 0 to 18446744073709551615, got -1")
	refuses[int64](t, uint64(1<<63), "got 9223372036854775808")
	refuses[int64](t, float64(1<<63), "a whole number from")
	refuses[int](t, 1.5, "expected a whole number, got 1.5")
	refuses[int](t, math.NaN(), "got NaN")
	refuses[float32](t, 1e300, "fits a float32")
	refuses[float64](t, "NaN", `expected a number, got the string "NaN"`)
	refuses[[2]int](t, []int{1}, "expected a list of 2, got a list of 1")
	refuses[netip.Addr](t, "x", "netip.Addr")
	refuses[map[any]int](t, map[point]int{{}: 1}, "as a key")
	refuses[any](t, map[any]int{1: 1, "1": 2}, "given twice")
	_, err := Unmarshal[int]([]byte{1, 2})
	failsWith(t, err, "follow the encoded value")
}

func TestTypesThatCannotTravel(t *testing.T) {
	_, err := For[struct{ Inner []struct{ Done chan int } }]()
	failsWith(t, err, "field Inner.Done: a chan int cannot be sent")
	_, err = For[map[string]error]()
	failsWith(t, err, "error cannot be sent")
	_, err = Marshal(object{"z": 1i})
	failsWith(t, err, `["z"]: type complex128`)
	_, err = For[struct {
		id int
		ID int `json:"id"`
	}]()
	failsWith(t, err, `fields id and ID are both named "id"`)
}

func TestDepth(t *testing.T) {
	var deepest *chain
	for range limit.Depth {
		deepest = &chain{deepest}
	}
	data := encode(t, deepest)
	for depth, data := range map[int][]byte{limit.Depth: data, limit.Depth + 1: append([]byte("\x81\xa4Next"), data...)} {
		_, typed := Unmarshal[chain](data)
		_, untyped := Unmarshal[any](data)
		_, raw := Unmarshal[Raw](data)
		_, _, printed := AppendJSON(nil, data)
		for i, err := range []error{typed, untyped, raw, printed} {
			if (err != nil) != (depth > limit.Depth) {
				t.Errorf("reader %d at depth %d: error %v", i, depth, err)
			}
		}
	}

	loop, list, table, box := &chain{}, []any{nil}, object{}, new(any)
	loop.Next, list[0], table["self"], *box = loop, list, table, box
	for _, v := range []any{chain{deepest}, loop, list, table, box} {
		_, err := Marshal(v)
		failsWith(t, err, "contains itself")
	}
}

func TestDecodeOverwritesAndAliases(t *testing.T) {
	type row struct {
		Name string `json:",omitempty"`
		List []int
		Data []byte
	}
	c, err := For[row]()
	if err != nil {
		t.Fatal(err)
	}
	old, want := []int{1, 2}, row{List: []int{9}, Data: []byte("ab")}
	src := append(encode(t, want), 7)
	got := row{Name: "stale", List: old}
	rest, err := c.Decode(src, &got)
	if err != nil || string(rest) != "\x07" || !reflect.DeepEqual(got, want) || old[0] != 1 {
		t.Fatalf("got %v, rest %v, old list %v, error %v", got, rest, old, err)
	}
	if &got.Data[0] != &src[len(src)-3] || cap(got.Data) != 2 {
		t.Errorf("Data does not alias the source with a clipped capacity")
	}
}

func flat[T any](t *testing.T, want bool) {
	t.Helper()
	if c, err := For[T](); err != nil || c.Flat() != want {
		t.Errorf("%s: want Flat %v, error %v", reflect.TypeFor[T](), want, err)
	}
}

func TestFlat(t *testing.T) {
	flat[[2]point](t, true)
	flat[string](t, false)
	flat[time.Time](t, false)
	flat[struct {
		P *int `json:"-"`
	}](t, false)
}

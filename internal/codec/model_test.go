package codec

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"
)

// sample holds what encoding/json, vmihailenco/msgpack and this package should all agree on.
type sample struct {
	Base
	Small  int8              `json:"small,omitempty"`
	Signed int64             `json:"signed"`
	Count  uint64            `json:"count"`
	Short  uint16            `json:"short,omitempty"`
	Single float32           `json:"single"`
	Double float64           `json:"double"`
	Flag   bool              `json:"flag,omitempty"`
	Text   string            `json:"text"`
	Data   []byte            `json:"data"`
	Points []point           `json:"points"`
	Maybe  *point            `json:"maybe,omitempty"`
	Grid   [2][]int32        `json:"grid"`
	Labels map[string]string `json:"labels"`
}

func TestAgainstMsgpack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := rapid.Make[sample]().Draw(r, "value")
		var theirs sample
		dec := msgpack.NewDecoder(bytes.NewReader(encode(t, want)))
		dec.SetCustomStructTag("json")
		if err := dec.Decode(&theirs); err != nil || !reflect.DeepEqual(theirs, want) {
			r.Fatalf("they read %+v, error %v", theirs, err)
		}
		var data bytes.Buffer
		enc := msgpack.NewEncoder(&data)
		enc.SetCustomStructTag("json")
		if err := enc.Encode(want); err != nil {
			r.Fatal(err)
		}
		if ours, err := Unmarshal[sample](data.Bytes()); err != nil || !reflect.DeepEqual(ours, want) {
			r.Fatalf("we read %+v, error %v", ours, err)
		}
	})
}

func TestTimestampsAgainstMsgpack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := time.Unix(rapid.Int64Range(-1<<40, 1<<40).Draw(r, "s"), rapid.Int64Range(0, 1e9-1).Draw(r, "ns")).UTC()
		var theirs time.Time
		data := encode(t, want)
		if err := msgpack.Unmarshal(data, &theirs); err != nil || !theirs.Equal(want) {
			r.Fatalf("they read %v, error %v", theirs, err)
		}
		if ours, err := Unmarshal[time.Time](data); err != nil || ours != want {
			r.Fatalf("we read %v, error %v", ours, err)
		}
	})
}

func TestAgainstJSON(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := rapid.Make[sample]().Draw(r, "value")
		var text bytes.Buffer
		enc := json.NewEncoder(&text)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(want); err != nil {
			r.Fatal(err)
		}
		if got := toJSON(t, encode(t, want)); got+"\n" != text.String() {
			r.Fatalf("got  %s\nwant %s", got, &text)
		}
		if got, err := FromJSON[sample](text.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
			r.Fatalf("we read %+v, error %v", got, err)
		}
	})
}

func TestAnyBytesSurviveJSON(t *testing.T) {
	piece := rapid.OneOf(rapid.Just("plain text"), rapid.StringN(0, 2, -1),
		rapid.Map(rapid.Byte(), func(b byte) string { return string([]byte{b}) }))
	rapid.Check(t, func(r *rapid.T) {
		want := strings.Join(rapid.SliceOf(piece).Draw(r, "pieces"), "")
		if got, err := FromJSON[string]([]byte(toJSON(t, encode(t, want)))); err != nil || got != want {
			r.Fatalf("got %q, error %v", got, err)
		}
	})
}

func TestLengthPrefixIsNotTrusted(t *testing.T) {
	const padding = 1 << 16
	for _, prefix := range []string{"\xdd\xff\xff\xff\xff", "\xdf\xff\xff\xff\xff", "\xdb\xff\xff\xff\xff", "\xdc\xff\xff", "\xde\xff\xff"} {
		data := []byte(prefix + strings.Repeat("\xc1", padding))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, list := Unmarshal[[][1024]int](data)
		_, table := Unmarshal[map[string][16]int](data)
		_, untyped := Unmarshal[any](data)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; list == nil || table == nil || untyped == nil || spent > 1<<20 {
			t.Errorf("%x: allocated %d bytes, errors %v; %v; %v", prefix, spent, list, table, untyped)
		}
	}
}

// FuzzDecode checks that no reader panics, and that what one accepts is well formed and travels again.
func FuzzDecode(f *testing.F) {
	f.Add(encode(f, sample{Points: []point{{1, 2}}, Labels: map[string]string{"a": "b"}}))
	f.Add(encode(f, argument{ByID: map[int]string{1: "a"}, Extra: []any{math.NaN(), json.Number("1.50")}}))
	f.Add(encode(f, map[point]any{{1, 2}: time.Unix(1, 1).In(time.FixedZone("", 3600))}))
	f.Fuzz(func(t *testing.T, data []byte) {
		rest, err := Skip(data)
		wellFormed := err == nil && len(rest) == 0
		if text, _, err := AppendJSON(nil, data); err == nil && !json.Valid(text) {
			t.Errorf("printed %q", text)
		}
		settles[sample](t, data, wellFormed)
		settles[argument](t, data, wellFormed)
		settles[map[point]json.RawMessage](t, data, wellFormed)
		settles[any](t, data, wellFormed)
	})
}

func settles[T any](t *testing.T, data []byte, wellFormed bool) {
	v, err := Unmarshal[T](data)
	if err != nil {
		return
	}
	if !wellFormed {
		t.Fatalf("%T accepted what Skip refuses", v)
	}
	first, err := Marshal(v)
	if err != nil {
		failsWith(t, err, "RFC 3339") // Go parses some offsets that it cannot print
		return
	}
	if v, err = Unmarshal[T](first); err != nil || !bytes.Equal(encode(t, v), first) {
		t.Fatalf("%x came back as %#v, error %v", first, v, err)
	}
}

// FuzzFromJSON checks that a JSON text means the same after passing through msgpack.
func FuzzFromJSON(f *testing.F) {
	f.Add(`{"count": 1, "by_id": {"1": "\ud83d\ude00\n"}, "extra": [1.50, -0, 1e2, true, null], "big": [1]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := FromJSON[argument]([]byte(text)); err == nil && !json.Valid([]byte(text)) {
			t.Fatal("accepted invalid JSON")
		}
		raw, err := FromJSON[Raw]([]byte(text))
		if err != nil {
			return
		}
		var got, want any
		if json.Unmarshal([]byte(text), &want) != nil || strings.Contains(strings.ToLower(text), `\udc`) {
			return
		}
		if err := json.Unmarshal([]byte(toJSON(t, raw)), &got); err != nil || !reflect.DeepEqual(got, want) && utf8.ValidString(text) {
			t.Fatalf("got %v, error %v; want %v", got, err, want)
		}
	})
}

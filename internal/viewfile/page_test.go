package viewfile

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

var anyRecord = rapid.Custom(func(t *rapid.T) Record {
	return Record{
		Key:        rapid.String().Draw(t, "key"),
		Value:      []byte(rapid.String().Draw(t, "value")),
		Generation: rapid.Uint64().Draw(t, "generation"),
		Expires:    rapid.Int64().Draw(t, "expires"),
	}
})

func pageOf(records ...Record) (p Page) {
	for i := range records {
		p.Append(&records[i])
	}
	return p
}

func drain(p *Page) []Record {
	records := []Record{}
	for r := (Record{}); p.Next(&r); {
		records = append(records, r)
	}
	return records
}

func TestABuiltPageShowsAllItsRecordsAfterTravelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(anyRecord).Draw(t, "records")
		message, err := json.Marshal(pageOf(want...))
		if err != nil {
			t.Fatal(err)
		}
		var p Page
		if err := json.Unmarshal(message, &p); err != nil {
			t.Fatal(err)
		}
		if got := drain(&p); !reflect.DeepEqual(got, want) || p.Err() != nil {
			t.Fatalf("got %v, %v; want %v", got, p.Err(), want)
		}
	})
}

func TestLivenessAtTheBoundaries(t *testing.T) {
	data := pageOf(Record{Key: "k", Expires: 100}).Data
	Entry(data).Supersede(10)
	for _, c := range []struct {
		position uint64
		now      int64
		live     bool
	}{{9, 99, true}, {10, 99, false}, {9, 100, false}} {
		p := Page{Data: data, Position: c.position, Now: c.now}
		if got := p.Next(new(Record)); got != c.live {
			t.Errorf("at position %d and time %d: live is %v", c.position, c.now, got)
		}
	}
}

func TestATornMarkLeavesTheEntryLive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sequence := rapid.Uint64Min(1).Draw(t, "sequence")
		written := rapid.Byte().Draw(t, "a bit for each byte that was written")
		torn, marked := pageOf(Record{}), pageOf(Record{})
		Entry(marked.Data).Supersede(sequence)
		for i := range MarkSize {
			if written>>i&1 == 1 {
				torn.Data[i] = marked.Data[i]
			}
		}
		if torn.Position = sequence - 1; !torn.Next(new(Record)) {
			t.Fatal("the entry is hidden")
		}
	})
}

func TestAPageThatIsCutShortSaysSo(t *testing.T) {
	r := Record{Key: "key", Value: []byte("value"), Expires: 1}
	data := pageOf(r, r).Data
	for end := len(data)/2 + 1; end < len(data); end++ {
		p := Page{Data: data[:end]}
		if got := drain(&p); len(got) != 1 || !errors.Is(p.Err(), ErrMalformed) {
			t.Errorf("cut at %d: got %v, %v", end, got, p.Err())
		}
	}
}

func TestADamagedPageIsReadToItsEndOrReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := pageOf(rapid.SliceOfN(anyRecord, 1, 3).Draw(t, "records")...)
		p.Data[rapid.IntRange(0, len(p.Data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "damage")
		drain(&p)
		if (len(p.Data) > 0) != errors.Is(p.Err(), ErrMalformed) {
			t.Fatalf("%d bytes are left, and the error is %v", len(p.Data), p.Err())
		}
	})
}

func TestNextDoesNotAllocate(t *testing.T) {
	page := pageOf(Record{Key: "key", Value: []byte("value")})
	var r Record
	if n := testing.AllocsPerRun(10, func() { p := page; p.Next(&r) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkPageNext(b *testing.B) {
	var full, p Page
	for len(full.Data) < pageSize {
		full.Append(&Record{Key: "company7.1234", Value: make([]byte, 64)})
	}
	var r Record
	for range b.N {
		if !p.Next(&r) {
			p = full
		}
	}
}

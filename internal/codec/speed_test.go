package codec

import (
	"bytes"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// sale encodes to about 100 bytes.
type sale struct {
	ID       int64   `json:"id"`
	Customer string  `json:"customer"`
	Product  string  `json:"product"`
	Quantity int     `json:"quantity"`
	Price    float64 `json:"price"`
	Paid     bool    `json:"paid"`
}

var aSale = sale{1234567, "customer-004217", "a blue kettle, large", 3, 19.99, true}

func codecFor[T any](t testing.TB) *Codec[T] {
	t.Helper()
	c, err := For[T]()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestLocalValuesStayOnTheStack(t *testing.T) {
	type message struct {
		sale
		At   time.Time     `json:"at,omitzero"`
		Wait time.Duration `json:"wait,omitempty"`
		Note string        `json:"note,omitempty"`
		Body Raw           `json:"body"`
	}
	c, buf := codecFor[message](t), make([]byte, 0, 256)
	allocations := testing.AllocsPerRun(10, func() {
		sent, received := message{sale: aSale, At: time.Unix(1, 0).UTC()}, message{}
		data, err := c.Append(buf, &sent)
		if err == nil {
			_, err = c.Decode(data, &received)
		}
		if err != nil || received.sale != aSale {
			t.Fatal(received.sale, err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func benchmarkCodec[T any](b *testing.B, v T) {
	c, data := codecFor[T](b), encode(b, v)
	var buf []byte
	var got T
	model := msgpack.NewDecoder(nil)
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"Append", func() (err error) { buf, err = c.Append(buf[:0], &v); return }},
		{"Decode", func() (err error) { _, err = c.Decode(data, &got); return }},
		{"Skip", func() (err error) { _, err = Skip(data); return }},
		{"AppendJSON", func() (err error) { buf, _, err = AppendJSON(buf[:0], data); return }},
		{"ModelDecode", func() error {
			model.Reset(bytes.NewReader(data))
			model.SetCustomStructTag("json")
			return model.Decode(new(T))
		}},
	} {
		b.Run(step.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if err := step.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkInt(b *testing.B)    { benchmarkCodec(b, 1) }
func BenchmarkStruct(b *testing.B) { benchmarkCodec(b, aSale) }
func BenchmarkSlice(b *testing.B)  { benchmarkCodec(b, make([]point, 100)) }
func BenchmarkMap(b *testing.B) {
	benchmarkCodec(b, object{"id": 1234567, "customer": aSale.Customer, "price": 19.99, "paid": true})
}

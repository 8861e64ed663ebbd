package table_test

import (
	"math"
	"math/big"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/table"
)

func TestFit(t *testing.T) {
	const no = ""
	point := structOf(col("x", of(column.Integer)), col("y", of(column.JSON)))
	for _, c := range []struct {
		t     column.Type
		value codec.Raw
		want  string
	}{
		{of(column.Boolean), js(`1`), no},
		{of(column.Boolean), js(`null`), `null`},
		{of(column.TinyInt), js(`-128`), `-128`},
		{of(column.TinyInt), js(`300`), no},
		{of(column.UInteger), js(`-1`), no},
		{of(column.Integer), js(`1.5`), no},
		{of(column.Integer), js(`2.0`), `2`},
		{of(column.Integer), js(`12e2`), `1200`},
		{of(column.Integer), js(`-0`), `0`},
		{of(column.Integer), js(`1e999999999999`), no},
		{of(column.Integer), js(`"12"`), no},
		{of(column.Integer), raw(math.NaN()), no},
		{of(column.Integer), codec.Raw{0xcd, 1}, no},
		{of(column.BigInt), raw(float64(1 << 60)), `1152921504606846976`},
		{of(column.BigInt), js(`9223372036854775808`), no},
		{of(column.UBigInt), js(`18446744073709551615`), `18446744073709551615`},
		{of(column.UBigInt), js(`18446744073709551616`), no},
		{of(column.HugeInt), js(`-170141183460469231731687303715884105728`), `-170141183460469231731687303715884105728`},
		{of(column.HugeInt), js(`170141183460469231731687303715884105728`), no},
		{of(column.Double), js(`9007199254740992`), `9007199254740992`},
		{of(column.Double), js(`9007199254740993`), no},
		{of(column.Double), js(`1.50`), `1.5`},
		{of(column.Double), js(`0.12345678901234567890`), no},
		{of(column.Double), js(`1e-999`), no},
		{of(column.Float), js(`0.1`), `0.1`},
		{of(column.Float), js(`0.123456789`), no},
		{of(column.Float), js(`16777217`), no},
		{of(column.Float), js(`1e+300`), no},
		{dec(10, 2), js(`1.005`), no},
		{dec(10, 2), js(`0.1`), `0.10`},
		{dec(10, 2), js(`-0.05`), `-0.05`},
		{dec(10, 2), js(`100`), `100.00`},
		{dec(3, 2), js(`10`), no},
		{dec(2, 2), js(`0`), `0.00`},
		{dec(5, 0), js(`7.0`), `7`},
		{of(column.Varchar), js(`12`), no},
		{of(column.Varchar), raw("\xff"), no},
		{of(column.Blob), js(`"a"`), no},
		{of(column.Timestamp), at("2020-01-02T03:04:05.123456789Z"), `"2020-01-02T03:04:05.123456Z"`},
		{of(column.TimestampNS), at("2020-01-02T03:04:05.123456789Z"), `"2020-01-02T03:04:05.123456789Z"`},
		{of(column.TimestampNS), at("0001-01-01T00:00:00Z"), no},
		{of(column.TimestampTZ), js(`"2020-01-02T03:00:00+02:00"`), `"2020-01-02T01:00:00Z"`},
		{of(column.TimestampTZ), js(`"-infinity"`), `"-infinity"`},
		{of(column.Timestamp), js(`"yesterday"`), no},
		{of(column.Date), at("2020-01-02T00:00:00Z"), `"2020-01-02"`},
		{of(column.Date), at("2020-01-02T00:00:01Z"), no},
		{of(column.Date), js(`"0005-02-29 (BC)"`), `"0005-02-29 (BC)"`},
		{of(column.Date), js(`"5881580-07-10"`), `"5881580-07-10"`},
		{of(column.Date), js(`"5881580-07-11"`), no},
		{of(column.Date), js(`"2021-02-29"`), no},
		{of(column.Date), js(`"2021-13-01"`), no},
		{of(column.Time), js(`"01:02:03.500"`), `"01:02:03.5"`},
		{of(column.Time), js(`"24:00:00"`), `"24:00:00"`},
		{of(column.Time), js(`"24:00:01"`), no},
		{of(column.Time), js(`"01:02:03.1234567"`), no},
		{of(column.Interval), js(`"1 year 2 months 3 days 04:05:06.5"`), `"1 year 2 months 3 days 04:05:06.5"`},
		{of(column.Interval), js(`"-14 months -100:00:00"`), `"-1 year -2 months -100:00:00"`},
		{of(column.Interval), js(`"0 days"`), `"00:00:00"`},
		{of(column.Interval), js(`"999999999 years"`), no},
		{of(column.Interval), js(`"2562047788:00:54.775808"`), no},
		{of(column.Interval), js(`"1 day 1 year"`), no},
		{of(column.Interval), js(`""`), no},
		{of(column.UUID), js(`"6BA7B810-9DAD-11D1-80B4-00C04FD430C8"`), `"6ba7b810-9dad-11d1-80b4-00c04fd430c8"`},
		{of(column.UUID), js(`"6ba7b810-9dad-11d1-80b4-00c04fd430cg"`), no},
		{of(column.JSON), js(`{"a": [1.50, "longer than a fixstr is"]}`), `"{\"a\":[1.50,\"longer than a fixstr is\"]}"`},
		{of(column.JSON), raw("\xff\\udc"), `"\"\\\\udcff\\\\udc\""`},
		{listOf(of(column.Integer)), js(`[1, null, 2.0]`), `[1,null,2]`},
		{listOf(of(column.Integer)), js(`[1, "2"]`), no},
		{point, js(`{"y": 2, "X": 1}`), `{"x":1,"y":"2"}`},
		{point, js(`{}`), `{"x":null,"y":null}`},
		{point, js(`{"x": 1, "X": 1}`), no},
		{point, js(`{"z": 1}`), no},
	} {
		got := no
		if cell, ok := table.Fit(c.t, c.value); ok {
			got = text(cell)
		}
		if got != c.want {
			t.Errorf("%q as %s is %q, want %q", c.value, c.t, got, c.want)
		}
	}
}

func TestDecimalsAgreeWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.StringMatching(`-?(0|[1-9][019]{0,25})(\.[005]{1,25})?(e-?[0-9]{1,2})?`).Draw(t, "number")
		width := rapid.IntRange(1, 38).Draw(t, "width")
		scale := rapid.IntRange(0, width).Draw(t, "scale")
		exact, _ := new(big.Rat).SetString(number)
		unscaled := new(big.Rat).Mul(exact, new(big.Rat).SetInt(power(scale)))
		fits := unscaled.IsInt() && unscaled.Num().CmpAbs(power(width)) < 0
		if cell, ok := table.Fit(dec(width, scale), js(number)); ok != fits || ok && text(cell) != exact.FloatString(scale) {
			t.Fatalf("got %q, %v; want %s, %v", cell, ok, exact.FloatString(scale), fits)
		}
	})
}

func TestTimesAreCutToMicroseconds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nanos := rapid.Int64Range(0, 999).Draw(t, "count") * rapid.SampledFrom([]int64{0, 1, 1e3, 1e6}).Draw(t, "unit")
		when := time.Unix(rapid.Int64Range(-1<<35, 1<<35).Draw(t, "seconds"), nanos).UTC()
		if cell, ok := table.Fit(of(column.Timestamp), raw(when)); !ok || !slices.Equal(cell, raw(when.Truncate(time.Microsecond))) {
			t.Fatalf("%s is %q, %v", when, cell, ok)
		}
	})
}

func power(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func TestKeyText(t *testing.T) {
	for _, c := range []struct {
		kind        column.Kind
		value, want string
	}{
		{column.Integer, `-5`, "-5"},
		{column.Integer, `"5"`, "5"},
		{column.Integer, `"05"`, ""},
		{column.Integer, `"-0"`, ""},
		{column.Integer, `"null"`, ""},
		{column.Integer, `5.0`, ""},
		{column.Integer, `null`, ""},
		{column.TinyInt, `300`, ""},
		{column.HugeInt, `99999999999999999999`, "99999999999999999999"},
		{column.Varchar, `"05"`, "05"},
		{column.Varchar, `5`, ""},
		{column.Date, `"2020-01-02"`, "2020-01-02"},
		{column.Date, `"2020-01-02T00:00:00Z"`, ""},
		{column.UUID, `"6ba7b810-9dad-11d1-80b4-00c04fd430c8"`, "6ba7b810-9dad-11d1-80b4-00c04fd430c8"},
		{column.UUID, `"6BA7B810-9DAD-11D1-80B4-00C04FD430C8"`, ""},
		{column.Double, `5`, ""},
	} {
		if got, ok := table.KeyText(of(c.kind), js(c.value)); got != c.want || ok != (c.want != "") {
			t.Errorf("%s as %s is %q, %v; want %q", c.value, c.kind, got, ok, c.want)
		}
	}
}

func TestShow(t *testing.T) {
	json := of(column.JSON)
	columns := []column.Column{col("a", of(column.Varchar)), col("b", json), col("c", listOf(structOf(col("d", json))))}
	rows := append(js(`["1", "1", [{"d": "{\"e\": 1.50}"}, null]]`), js(`[null, "NaN", null]`)...)
	want := append(js(`["1", 1, [{"d": {"e": 1.50}}, null]]`), js(`[null, "NaN", null]`)...)
	if got, err := table.Show(nil, rows, columns); err != nil || string(got) != string(want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := table.Show(nil, rows[:len(rows)-1], columns); err == nil {
		t.Error("a row that is cut short was shown")
	}
}

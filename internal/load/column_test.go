package load

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
)

// files returns a file for each list of cells, which are its column v. The ids run on from file to file.
func files(delimiter string, columns ...[]string) (texts []string) {
	id := 0
	for _, cells := range columns {
		text := "id" + delimiter + "v\n"
		for _, cell := range cells {
			id++
			text += strconv.Itoa(id) + delimiter + `"` + cell + "\"\n"
		}
		texts = append(texts, text)
	}
	return texts
}

func expectColumn(t *testing.T, opts input.Options, texts []string, want ...any) {
	t.Helper()
	var got []any
	for _, r := range collect(t, Options{Key: byID.Key, Input: opts}, texts...) {
		row, err := codec.Unmarshal[map[string]any](r.Value)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, row["v"])
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%q:\n got %#v\nwant %#v", texts, got, want)
	}
}

func day(month time.Month, day int) time.Time {
	return time.Date(2024, month, day, 0, 0, 0, 0, time.UTC)
}

func TestNarrowestType(t *testing.T) {
	for cells, want := range map[string][]any{
		"0|-7||1,234,567":                          {int64(0), int64(-7), nil, int64(1234567)},
		"1234567890123456789|18446744073709551615": {int64(1234567890123456789), uint64(18446744073709551615)},
		"1|1.234|+0.5|1e-05|1.5E3":                 {1.0, 1.234, 0.5, 1e-5, 1500.0},
		"0.30000000000000004|0.0":                  {0.30000000000000004, 0.0},
		"12.0|-.0|1234567890123456789.0":           {int64(12), int64(0), int64(1234567890123456789)},
		"1.234|0,5":                                {1234.0, 0.5},
		"TRUE| false ":                             {true, false},
		"01/02/2024|13/02/2024|2024-03-01":         {day(2, 1), day(2, 13), day(3, 1)},
		"2024-01-31 00:30+00:30":                   {time.Date(2024, 1, 31, 0, 30, 0, 0, time.FixedZone("", 1800))},
	} {
		expectColumn(t, input.Options{}, files(",", strings.Split(cells, "|")), want...)
	}
}

func TestWhatStaysText(t *testing.T) {
	for _, cells := range [][]string{
		{"7", "007"}, {"-01"}, {"00.5"}, {"+4915112345678"}, {"1e5"}, {"1", "12E3"}, {"NaN"}, {"1e-400"}, {"1e+400"},
		{"18446744073709551616"}, {"1234567890123456789", "0.5"}, {"1234567890123456789", "1.234"}, {"0.12345678901234567891"},
		{"NO"}, {"yes", "no"}, {"T", "F"}, {"true", "1"}, {"1,5", "2.5"}, {"1,234", "n/a"}, {" a "},
		{"31/01/2024", "01/31/2024"}, {"01/02/2024", "soon"}, {"2024-02-30"}, {"10.0.0.1"}, {"1.2.3"}, {"12:30"}, {"May"},
	} {
		var want []any
		for _, cell := range cells {
			want = append(want, cell)
		}
		expectColumn(t, input.Options{}, files(",", cells), want...)
	}
}

func TestAmbiguousColumns(t *testing.T) {
	thousand, date, short := files(";", []string{"7", "1.234"}), files(",", []string{"01/02/2024"}), files(",", []string{"31/01/24"})
	refuse(t, byID, `a:3: column "v": "1.234" may be 1.234 or 1234; choose with --decimal point or --decimal comma, or keep the column as text with --text v`, thousand...)
	refuse(t, byID, `a:2: column "v": "1,234" may be 1234 or 1.234`, files(",", []string{"1,234"})...)
	refuse(t, byID, `a:2: column "v": "01/02/2024" may be 1 February or 2 January; choose with --date-order`, date...)
	refuse(t, byID, `a:2: column "v": "31/01/24" has a two-digit year`, short...)
	expectColumn(t, input.Options{Decimal: block.DecimalComma}, thousand, int64(7), int64(1234))
	expectColumn(t, input.Options{Decimal: block.DecimalPoint}, thousand, 7.0, 1.234)
	expectColumn(t, input.Options{DateOrder: block.MonthFirst}, date, day(1, 2))
	expectColumn(t, input.Options{DateOrder: block.DayFirst}, short, day(1, 31))
}

func TestFilesShareTypesButNotSpellings(t *testing.T) {
	var auto input.Options
	expectColumn(t, auto, files(";", []string{"1"}, []string{"0,5"}, []string{"0.25"}, []string{""}), 1.0, 0.5, 0.25, nil)
	expectColumn(t, auto, files(";", []string{"1.234"}, []string{"007"}), "1.234", "007")
	expectColumn(t, auto, files(";", []string{"1.234"}, []string{"0,5"}), 1234.0, 0.5)
	expectColumn(t, auto, files(";", []string{"01/02/2024"}, []string{"01/31/2024"}), day(1, 2), day(1, 31))
	refuse(t, byID, `a:2: column "v": "01/02/2024" may be`, files(";", []string{"01/02/2024"}, []string{"01/31/2024"}, []string{"31/01/2024"})...)
}

func TestNotices(t *testing.T) {
	var got []string
	opts := Options{Key: byID.Key, Notice: func(s string) { got = append(got, s) }}
	collect(t, opts, "Staff list\nid,pay,name\n1,n/a,7\n2,10,Ann\n3,20,Bob\n", "")
	want := []string{
		"a: the header is taken from line 2",
		`column "pay" is loaded as text because of "n/a" at a:3`,
		"b holds no records",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnyFloatIsHeldExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64().Draw(t, "number")
		cell := strings.Replace(strconv.FormatFloat(want, 'e', -1, 64), ".", ",", 1)
		value, err := (numberReadings(cell) & commaFloat).appendCell(nil, cell)
		if got, _ := codec.Unmarshal[any](value); err != nil || got != want {
			t.Fatalf("%s became %v, %v", cell, got, err)
		}
	})
}

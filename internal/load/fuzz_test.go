package load

import (
	"encoding/csv"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
)

// loadText returns false if the text is refused. Otherwise each record is sound and has a key of its own.
func loadText(t *testing.T, text string, opts input.Options) (values []map[string]any, ok bool) {
	records, err := Read(t.Context(), Options{Sources: []string{input.Stdin}, Stdin: strings.NewReader(text), Input: opts, Key: []string{"id"}})
	if err != nil {
		return nil, false
	}
	defer records.Close() //nolint:errcheck // temporary
	keys := map[string]bool{}
	for r, err := range records.All() {
		if err != nil {
			t.Fatal(err)
		}
		if _, rest, err := codec.AppendJSON(nil, r.Value); err != nil || len(rest) > 0 || keys[fmt.Sprintf("%q", r.Key)] {
			t.Fatalf("record %q is %x (%v), or its key comes twice", r.Key, r.Value, err)
		}
		value, _ := codec.Unmarshal[map[string]any](r.Value) // an export's need not be a map
		keys[fmt.Sprintf("%q", r.Key)], values = true, append(values, value)
	}
	if len(values) != records.Len() {
		t.Fatalf("got %d records of %d", len(values), records.Len())
	}
	return values, true
}

func FuzzLoad(f *testing.F) {
	for _, text := range []string{
		"id;price;day;ok\n1;2,5;31/01/2024;yes\n2;;1/2/2024;no\n", "id\n1\n1.0\n", `[{"id":1,"a":{"b":[1.5]}},{"ID":"x"}]`,
		`{"key":"a","value":{"id":"a"},"generation":3,"expires":"2030-01-01T00:00:00Z"}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { loadText(t, text, input.Options{}) })
}

var plainNumber = regexp.MustCompile(`^[-+]?\d*\.?\d*([eE][-+]?\d{1,3})?$`)

// FuzzColumn holds that whatever type a column gets, no row is lost, text stays as it is,
// and a number prints with the value of its cell.
func FuzzColumn(f *testing.F) {
	for _, cells := range [][2]string{{"1", "2.50"}, {"007", "8"}, {"9007199254740993", "0.5"}, {"1e-5", "-3"}, {"a\"b", "1,5"}, {"2024-01-31", ""}, {"18446744073709551615", "-1"}} {
		f.Add(cells[0], cells[1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var text strings.Builder
		if err := csv.NewWriter(&text).WriteAll([][]string{{"id", "v"}, {"1", first}, {"2", second}}); err != nil {
			t.Fatal(err)
		}
		values, ok := loadText(t, text.String(), input.Options{Format: block.CSV, Delimiter: ',', Decimal: block.DecimalPoint})
		if ok && len(values) != 2 {
			t.Fatalf("got %v", values)
		}
		for i, value := range values {
			if cell := []string{first, second}[i]; !keeps(value["v"], strings.TrimSpace(cell)) {
				t.Fatalf("%q became %#v", cell, value["v"])
			}
		}
	})
}

func keeps(value any, cell string) bool {
	var printed string
	switch v := value.(type) {
	case nil:
		return cell == ""
	case string:
		return strings.TrimSpace(v) == strings.ReplaceAll(cell, "\r\n", "\n")
	case float64:
		printed = strconv.FormatFloat(v, 'g', -1, 64)
	default:
		printed = fmt.Sprint(v)
	}
	if !plainNumber.MatchString(cell) {
		return true // package sheet's fuzzers see to other spellings
	}
	want, wantOK := new(big.Rat).SetString(cell)
	got, gotOK := new(big.Rat).SetString(printed)
	return wantOK && gotOK && got.Cmp(want) == 0
}

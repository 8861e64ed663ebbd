package sheet

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/block"
)

// is reports whether a result prints as want, or else is an error that contains it.
func is(got any, err error, want string) bool {
	if err != nil {
		return strings.Contains(want, " ") && strings.Contains(err.Error(), want)
	}
	return fmt.Sprint(got) == want
}

func TestNumbers(t *testing.T) {
	const point, comma, plain = block.DecimalPoint, block.DecimalComma, block.DecimalPlain
	for _, c := range []struct {
		cell           string
		mark           block.Decimal
		float, integer string
	}{
		{"007", "", "7", "7"},
		{"+12.0", "", "12", "12"},
		{"\u22121\u00a0234,50", "", "-1234.5", "not a whole"},
		{"(1,234.50)", "", "-1234.5", "not a whole"},
		{"12,00-", "", "-12", "-12"},
		{"(212)", "", "not a number", "not a number"},
		{"1'234", "", "1234", "1234"},
		{"1,234,567", plain, "1.234567e+06", "1234567"},
		{"0,125", "", "0.125", "not a whole"},
		{"1.234", "", "may be 1.234 or 1234", "may be 1.234 or 1234"},
		{"1,234", plain, "may be 1234 or 1.234", "may be 1234 or 1.234"},
		{"1.000", plain, "1", "may be 1.000 or 1000"},
		{"1.234", point, "1.234", "not a whole"},
		{"1.234", comma, "1234", "1234"},
		{"1,234", point, "1234", "1234"},
		{"1,5", point, "--decimal comma", "--decimal comma"},
		{"1,5", plain, "--decimal comma", "not a whole"},
		{"1.5", comma, "--decimal point", "--decimal point"},
		{"1e+05", "", "100000", "100000"},
		{"1.23457E+15", point, "1.23457e+15", "lost digits"},
		{"1e999", "", "out of range", "lost digits"},
		{"9223372036854775808", "", "9.223372036854776e+18", "out of range"},
		{"-inf", "", "-Inf", "not a number"},
		{"1,23,4", "", "not a number", "not a number"},
		{"0x10", point, "not a number", "not a number"},
		{"1_000", point, "not a number", "not a number"},
		{"-", point, "not a number", "not a number"},
		{"", point, "not a number", "not a number"},
	} {
		if got, err := Float(c.cell, c.mark, 64); !is(got, err, c.float) {
			t.Errorf("Float(%q, %q) = %v, %v; want %s", c.cell, c.mark, got, err, c.float)
		}
		if got, err := Int(c.cell, c.mark, 64); !is(got, err, c.integer) {
			t.Errorf("Int(%q, %q) = %v, %v; want %s", c.cell, c.mark, got, err, c.integer)
		}
	}
}

func TestFloatsRoundTripWithEitherMark(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64().Draw(t, "number")
		cell := strconv.FormatFloat(want, rapid.SampledFrom([]byte("efg")).Draw(t, "format"), -1, 64)
		for mark, cell := range map[block.Decimal]string{block.DecimalPlain: cell, block.DecimalComma: strings.Replace(cell, ".", ",", 1)} {
			if got, err := Float(cell, mark, 64); err != nil || got != want {
				t.Fatalf("Float(%q, %q) = %v, %v", cell, mark, got, err)
			}
		}
	})
}

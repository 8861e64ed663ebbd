package sheet

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/block"
)

// Whatever the quoting, Boundary must find the place where a Scanner ends its last whole row.
func TestBoundaryAgreesWithScanner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout := &block.Layout{Delimiter: rapid.SampledFrom([]byte(",\t ")).Draw(t, "delimiter")}
		text := rapid.StringOf(rapid.RuneFrom([]rune("\"\",\t \r\n\na"))).Draw(t, "text")
		rows, want := NewScanner(layout, text, 1), 0
		var err error
		for err == nil && rows.at < len(text) {
			if err = rows.row(); err == nil && rows.at <= len(text) {
				want = rows.at
			}
		}
		if errors.Is(err, errAfterQuote) {
			text, err = text[:rows.at], nil
		}
		if end, open := Boundary(layout, text); end != want || (open >= 0) != errors.Is(err, ErrUnclosed) {
			t.Fatalf("Boundary gave %d, %d; the scanner %d, %v", end, open, want, err)
		}
	})
}

func TestScanner(t *testing.T) {
	for text, want := range map[string]string{
		`a , " b " ,c`:             `1["a" " b " "c"]`,
		`5" pipe,"Weird Al" Y`:     `1["5\" pipe" "\"Weird Al\" Y"]`,
		"\"a\r\nb\",\"\"\"\"\r\nc": `1["a\nb" "\""]3["c"]`,
		"\n , ,\n\"\",\"\"\n\"\"":  `4[""]`,
		"a,\"b\nc,\"d\"\n":         errAfterQuote.Error(),
	} {
		got, rows := "", NewScanner(&block.Layout{Delimiter: ','}, text, 1)
		err := rows.Scan()
		for ; err == nil; err = rows.Scan() {
			got += fmt.Sprintf("%d%q", rows.Line, rows.Cells)
		}
		if !errors.Is(err, io.EOF) {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

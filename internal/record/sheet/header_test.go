package sheet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/grid/grid/internal/block"
)

func TestDescribeFindsTheHeader(t *testing.T) {
	// Each result is the header's line and then the header, without padding.
	for text, want := range map[string]string{
		"a,b\n1,2\n":                          "1 a,b",
		"a;b\n1,5;2,5\n":                      "1 a;b",
		"name;price, net\nx;1,5\n":            "1 name;price, net",
		"a,b\nx;y;z,2\n":                      "1 a,b",
		"\"a,x\"|b\n1|2\n":                    "1 a,x|b",
		"a\tb\t\n1\t2\t\n":                    "1 a\tb",
		"\n\na,b\n":                           "3 a,b",
		"sep=:\r\na:b\r\n":                    "2 a:b",
		"Report\na,b\n1,2\n":                  "2 a,b",
		"Our staff\na,b\nx,y\n":               "2 a,b",
		"Report;;\n;;\nland;2023;2024\nx;1;2": "3 land;2023;2024",
		"Sales, 2024\n\na;b\n1;2\n":           "3 a;b",
		"By,Ann\nOn,2024\n\na,b,c\n1,2,3\n":   "4 a,b,c",
		",a\n0,1\n":                           "1 ,a",

		// These have uneven rows, which must not pass for a title.
		"name\nAnn\nBob, Jr\n":       "1 name",
		"name\nSmith, J\nDoe, J\n":   "1 name",
		"a,b\nx,y,z\nx,y,z\n":        "1 a,b",
		"a,b\n1,2\n\n1,2,3\n1,2,3\n": "1 a,b",
		"price\n1,5\n2,5\n":          "1 price",
	} {
		var l block.Layout
		err := Describe(&l, text, block.Column{})
		var names []string
		for _, c := range l.Columns {
			names = append(names, c.Name)
		}
		if got := fmt.Sprint(l.HeaderLine, " ", strings.Join(names, string(rune(l.Delimiter)))); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

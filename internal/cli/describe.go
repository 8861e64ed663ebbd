package cli

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// A description shows one thing to a person, as names and values in two columns.
type description struct{ text strings.Builder }

func (d *description) line(name string, value any) {
	fmt.Fprintf(&d.text, "%s\t%s\n", name, strings.ReplaceAll(strings.TrimSpace(fmt.Sprint(value)), "\n", "\n\t"))
}

func (d *description) lineIf(given bool, name string, value any) {
	if given {
		d.line(name, value)
	}
}

func (d *description) print() error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := w.Write([]byte(printable(d.text.String()))); err != nil {
		return err
	}
	return w.Flush()
}

// count returns a number with its noun.
func count(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

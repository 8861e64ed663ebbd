package results

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// WriteTable writes a Markdown table with a column for each system, and then why any figure is missing.
func (r *Results) WriteTable(w io.Writer) error {
	systems := r.systems()
	headings := []string{"Figure", "Unit"}
	for _, system := range systems {
		headings = append(headings, title(system))
	}
	if len(systems) > 1 {
		headings = append(headings, "Ratio", "Against", "Target", "Verdict")
	}
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	line := func(cells []string) {
		_, _ = fmt.Fprintf(table, "| %s\t|\n", strings.Join(cells[:len(headings)], "\t| "))
	} // to memory
	line(headings)
	line(slices.Repeat([]string{"---"}, len(headings)))
	for _, f := range r.Figures {
		line(f.cells(systems))
	}
	_ = table.Flush() // to memory
	if notes := r.notes(); len(notes) > 0 {
		text.WriteString("\n" + strings.Join(notes, "\n") + "\n")
	}
	_, err := text.WriteTo(w)
	return err
}

func (r *Results) systems() (names []string) {
	for _, f := range r.Figures {
		for _, s := range f.Series {
			if !slices.Contains(names, s.System) {
				names = append(names, s.System)
			}
		}
	}
	return names
}

func (f *Figure) cells(systems []string) []string {
	cells := []string{f.Name, f.Unit}
	for _, system := range systems {
		cells = append(cells, f.of(system).String())
	}
	var ratio, target string
	c := f.Compare()
	if c.Peer != "" {
		ratio = c.Ratio.text("×")
	}
	if c.Verdict != "" {
		target = fmt.Sprintf("%g×", f.Target)
	}
	return append(cells, ratio, title(c.Peer), target, string(c.Verdict))
}

func (r *Results) notes() (notes []string) {
	for _, system := range r.systems() {
		var rising []string
		for _, f := range r.Figures {
			switch s := f.of(system); {
			case s == nil:
			case s.Error != "":
				cause, _, _ := strings.Cut(s.Error, "\n")
				notes = append(notes, fmt.Sprintf("- %s failed at %q: %s", title(system), f.Name, cause))
			case slices.ContainsFunc(s.WarmUps, func(w WarmUp) bool { return w.Way == s.Way && !w.Level }):
				rising = append(rising, f.Name)
			}
		}
		if len(rising) > 0 {
			notes = append(notes, fmt.Sprintf("- %s was not yet level when its warm-up ended, at: %s", title(system), strings.Join(rising, "; ")))
		}
	}
	return notes
}

// String is empty for a system that does not do the work.
func (s *Series) String() string {
	switch {
	case s == nil:
		return ""
	case s.Error != "":
		return "failed"
	case len(s.Values) == 0:
		return "not run"
	}
	return SpreadOf(s.Values).text("")
}

func (s Spread) text(unit string) string {
	to := "–"
	if s.Min < 0 {
		to = " to "
	}
	return fmt.Sprintf("%s%s (%s%s%s)", digits(s.Median), unit, digits(s.Min), to, digits(s.Max))
}

// digits keeps three significant ones, but all before the point and no more than three after it.
func digits(x float64) string {
	magnitude := int(math.Floor(math.Log10(math.Abs(cmp.Or(x, 100)))))
	return strconv.FormatFloat(x, 'f', min(3, max(0, 2-magnitude)), 64)
}

func title(system string) string {
	first := min(1, len(system))
	return strings.ToUpper(system[:first]) + system[first:]
}

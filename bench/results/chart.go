package results

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"text/template"
)

//go:embed chart.svg.tmpl
var chartText string

var chartTemplate = template.Must(template.New("chart").Parse(chartText))

const (
	plotLeft, plotRight = 300, 700
	plotTop, rowHeight  = 96, 26
)

type chart struct {
	Caption        string
	Height, Bottom int
	One            int // where Grid and the peer are even
	Ticks          []tick
	Bars           []bar
}

type tick struct {
	X     int
	Label string
}

type bar struct {
	Name, Ratio, Against   string
	Verdict                Verdict
	Y, Left, Width, Target int
	Min, Max               int
}

// WriteChart draws each ratio as a bar from 1 on a log scale, with its spread and its target, as SVG.
func (r *Results) WriteChart(w io.Writer) error {
	var compared []*Figure
	for _, f := range r.Figures {
		if f.Compare().Verdict != "" {
			compared = append(compared, f)
		}
	}
	if len(compared) == 0 {
		return errors.New("there is nothing to chart, since no peer was measured")
	}
	scale, bottom := scaleFor(compared), plotTop+rowHeight*len(compared)
	c := chart{Caption: r.caption(), Height: bottom + 34, Bottom: bottom, One: scale.x(1), Ticks: scale.ticks()}
	for i, f := range compared {
		c.Bars = append(c.Bars, scale.bar(f, plotTop+rowHeight*i+rowHeight/2))
	}
	return chartTemplate.Execute(w, c)
}

func (r *Results) caption() string {
	caption := fmt.Sprintf("Ratios of medians on a log scale; above 1× Grid is better. %d cores, %s.", r.Machine.Cores, r.Machine.Processor)
	if r.Scale != 1 {
		caption += fmt.Sprintf(" At scale %g.", r.Scale)
	}
	return caption
}

// A logScale spreads the ratios from low to high over the plot.
type logScale struct{ low, high float64 }

func scaleFor(figures []*Figure) logScale {
	const margin = 1.15
	low, high := 0.5, 2.0
	for _, f := range figures {
		high = max(high, f.Target)
		if c := f.Compare(); c.Peer != "" {
			low, high = min(low, c.Ratio.Min), max(high, c.Ratio.Max)
		}
	}
	return logScale{low / margin, high * margin}
}

func (s logScale) x(ratio float64) int {
	return plotLeft + int(math.Round((plotRight-plotLeft)*math.Log(ratio/s.low)/math.Log(s.high/s.low)))
}

func (s logScale) ticks() (ticks []tick) {
	steps := []float64{1, 2, 5}
	if s.high/s.low > 1000 {
		steps = steps[:1]
	}
	for power := int(math.Floor(math.Log10(s.low))); math.Pow10(power) <= s.high; power++ {
		for _, step := range steps {
			if ratio := step * math.Pow10(power); s.low <= ratio && ratio <= s.high {
				ticks = append(ticks, tick{s.x(ratio), fmt.Sprintf("%.6g×", ratio)})
			}
		}
	}
	return ticks
}

func (s logScale) bar(f *Figure, y int) bar {
	c := f.Compare()
	b := bar{Name: f.Name, Verdict: c.Verdict, Y: y, Target: s.x(f.Target)}
	var against []string
	if c.Peer != "" {
		end := s.x(c.Ratio.Median)
		b.Left, b.Width = min(end, s.x(1)), max(1, end-s.x(1), s.x(1)-end)
		b.Min, b.Max = s.x(c.Ratio.Min), s.x(c.Ratio.Max)
		b.Ratio, against = digits(c.Ratio.Median)+"×", []string{title(c.Peer)}
	}
	for _, series := range f.Series {
		if !series.counts() {
			against = append(against, title(series.System)+" "+series.String())
		}
	}
	b.Against = strings.Join(against, "; ")
	return b
}

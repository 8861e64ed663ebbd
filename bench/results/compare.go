package results

import "slices"

// A Spread is a median, with the lowest and the highest.
type Spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

// SpreadOf needs at least one value.
func SpreadOf(values []float64) Spread {
	v := slices.Sorted(slices.Values(values))
	return Spread{(v[(len(v)-1)/2] + v[len(v)/2]) / 2, v[0], v[len(v)-1]}
}

// A Verdict says how a ratio stands to its target.
type Verdict string

const (
	Met    Verdict = "met"
	Missed Verdict = "missed" // but Grid is no slower
	Slower Verdict = "slower"
	Open   Verdict = "open" // a system that might decide it has no figure
)

// A Comparison is Grid against the fastest peer that has a figure, if both are there.
type Comparison struct {
	Peer string `json:"peer,omitempty"`

	// Ratio is above 1 where Grid is better. Its median is that of the medians, and its ends set
	// each side's worst round against the other's best.
	Ratio   Spread  `json:"ratio,omitzero"`
	Verdict Verdict `json:"verdict"`
}

// Compare returns the zero value for a figure that no peer was to take.
func (f *Figure) Compare() (c Comparison) {
	grid, complete := f.of(Grid), true
	for _, peer := range f.Series {
		if peer == grid {
			continue
		}
		if c.Verdict = Open; !grid.counts() || !peer.counts() {
			complete = false
		} else if ratio := f.ratio(grid, peer); c.Peer == "" || ratio.Median < c.Ratio.Median {
			c.Peer, c.Ratio = peer.System, ratio
		}
	}
	switch {
	case c.Peer == "":
	case c.Ratio.Median < 1:
		c.Verdict = Slower
	case c.Ratio.Median < f.Target:
		c.Verdict = Missed
	case complete:
		c.Verdict = Met
	}
	return c
}

func (f *Figure) ratio(grid, peer *Series) Spread {
	above, below := SpreadOf(grid.Values), SpreadOf(peer.Values)
	if f.Lower {
		above, below = below, above
	}
	over := func(a, b float64) float64 { return max(a, f.Resolution) / max(b, f.Resolution) }
	return Spread{over(above.Median, below.Median), over(above.Min, below.Max), over(above.Max, below.Min)}
}

// Lead returns how many times better one value of the row is than another.
func (r Row) Lead(a, b float64) float64 {
	if r.Lower {
		return b / a
	}
	return a / b
}

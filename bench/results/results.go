// Package results keeps what the benchmark has measured, and derives the ratios, the table and the chart from it.
// All of those follow from the saved rounds alone.
package results

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"
)

// Grid is the system that the others, its peers, are compared with.
const Grid = "grid"

// Results are those of one run.
type Results struct {
	Began    time.Time         `json:"began"`
	Machine  Machine           `json:"machine"`
	Scale    float64           `json:"scale"`
	Versions map[string]string `json:"versions"`
	Figures  []*Figure         `json:"figures"`
}

// A Machine is what a run ran on.
type Machine struct {
	Processor string `json:"processor"`
	Cores     int    `json:"cores"`
	MemoryGiB int    `json:"memory_gib"`
	System    string `json:"system"`
}

// A Row says what a figure measures.
type Row struct {
	Name  string `json:"name"`
	Unit  string `json:"unit"`
	Lower bool   `json:"lower_is_better,omitempty"`

	// Target is the ratio that Grid should reach, if it is compared.
	Target float64 `json:"target,omitempty"`

	// Resolution is what any smaller value counts as in a ratio, for a figure that may be zero or less.
	Resolution float64 `json:"resolution,omitempty"`
}

// A Figure is a row's rounds on each system.
type Figure struct {
	Row
	Series []*Series `json:"series"`
}

// A Series is one system's rounds. With an error, they do not count.
type Series struct {
	System  string    `json:"system"`
	WarmUps []WarmUp  `json:"warm_ups,omitempty"`
	Way     string    `json:"way,omitempty"`
	Values  []float64 `json:"values"`
	Error   string    `json:"error,omitempty"`
}

// A WarmUp is the untimed rounds of one way in which a system can do the work.
type WarmUp struct {
	Way     string  `json:"way,omitempty"`
	Rounds  int     `json:"rounds"`
	Seconds float64 `json:"seconds"`
	Best    float64 `json:"best"`
	Level   bool    `json:"level"`
}

// Series returns a system's rounds of a row, adding whichever is missing.
func (r *Results) Series(row Row, system string) *Series {
	i := r.index(row.Name)
	if i < 0 {
		i, r.Figures = len(r.Figures), append(r.Figures, &Figure{Row: row})
	}
	f := r.Figures[i]
	if f.of(system) == nil {
		f.Series = append(f.Series, &Series{System: system})
	}
	return f.of(system)
}

func (r *Results) index(name string) int {
	return slices.IndexFunc(r.Figures, func(f *Figure) bool { return f.Name == name })
}

func (f *Figure) of(system string) *Series {
	if i := slices.IndexFunc(f.Series, func(s *Series) bool { return s.System == system }); i >= 0 {
		return f.Series[i]
	}
	return nil
}

func (s *Series) counts() bool { return s != nil && s.Error == "" && len(s.Values) > 0 }

// WriteJSON writes the results, and with each figure its comparison.
func (r *Results) WriteJSON(w io.Writer) error {
	type compared struct {
		*Figure
		Comparison Comparison `json:"comparison,omitzero"`
	}
	figures := []compared{}
	for _, f := range r.Figures {
		figures = append(figures, compared{f, f.Compare()})
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(struct {
		*Results
		Figures []compared `json:"figures"`
	}{r, figures})
}

// Read reads saved results. A later file's figure replaces an earlier one's whole, so that each
// ratio still comes from one run.
func Read(paths ...string) (all *Results, err error) {
	for _, path := range paths {
		r, err := read(path)
		switch {
		case err != nil:
			return nil, err
		case all == nil:
			all = r
		case r.Machine != all.Machine || r.Scale != all.Scale:
			return nil, fmt.Errorf("%s is from another machine or scale than %s", path, paths[0])
		default:
			all.update(r)
		}
	}
	return all, nil
}

func read(path string) (*Results, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &Results{Versions: map[string]string{}}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(r.Figures) == 0 {
		return nil, fmt.Errorf("%s has no figures", path)
	}
	return r, nil
}

func (r *Results) update(later *Results) {
	maps.Copy(r.Versions, later.Versions)
	for _, f := range later.Figures {
		if i := r.index(f.Name); i >= 0 {
			r.Figures[i] = f
		} else {
			r.Figures = append(r.Figures, f)
		}
	}
}

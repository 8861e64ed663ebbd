package results

import (
	"bytes"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func rounds(system string, values ...float64) *Series { return &Series{System: system, Values: values} }

func TestCompare(t *testing.T) {
	rate, time := Row{Target: 2}, Row{Target: 2, Lower: true}
	failed := &Series{System: "b", Values: []float64{1}, Error: "wrong answer"}
	for name, c := range map[string]struct {
		row    Row
		series []*Series
		want   Comparison
	}{
		"the fastest peer counts": {rate, []*Series{rounds(Grid, 80, 20, 40), rounds("a", 1), rounds("b", 10, 5, 20)}, Comparison{"b", Spread{4, 1, 16}, Met}},
		"less time is better":     {time, []*Series{rounds(Grid, 2, 4, 8), rounds("a", 6), rounds("b", 60)}, Comparison{"a", Spread{1.5, 0.75, 3}, Missed}},
		"a loss":                  {rate, []*Series{rounds(Grid, 1, 3), rounds("a", 4)}, Comparison{"a", Spread{0.5, 0.25, 0.75}, Slower}},
		"a failed peer is no win": {rate, []*Series{rounds(Grid, 9), rounds("a", 1), failed}, Comparison{"a", Spread{9, 9, 9}, Open}},
		"nor does it hide a loss": {rate, []*Series{rounds(Grid, 1), rounds("a", 2), failed}, Comparison{"a", Spread{0.5, 0.5, 0.5}, Slower}},
		"a peer that has not run": {rate, []*Series{rounds(Grid, 9), rounds("a")}, Comparison{Verdict: Open}},
		"Grid has not run":        {rate, []*Series{rounds(Grid), rounds("a", 1)}, Comparison{Verdict: Open}},
		"no peer":                 {rate, []*Series{rounds(Grid, 9)}, Comparison{}},
		"below the resolution": {Row{Target: 1, Lower: true, Resolution: 0.125}, []*Series{rounds(Grid, -0.01), rounds("a", 0.5)},
			Comparison{"a", Spread{4, 4, 4}, Met}},
	} {
		if got := (&Figure{c.row, c.series}).Compare(); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func example() *Results {
	return &Results{Scale: 1, Versions: map[string]string{}, Figures: []*Figure{
		{Row{Name: "get", Unit: "k/s", Target: 2}, []*Series{rounds(Grid, 1200, 900, 1000), rounds("a", 25), {System: "b", Error: "no answer\nat all"}}},
		{Row{Name: "a < b", Unit: "s", Target: 1, Lower: true}, []*Series{rounds(Grid, 0.5), {System: "a", Values: []float64{0.25}, WarmUps: []WarmUp{{Rounds: 9}}}}},
	}}
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var text bytes.Buffer
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func saved(t *testing.T, r *Results) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "results.json")
	if err := os.WriteFile(path, []byte(written(t, r.WriteJSON)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTableFromSavedResults(t *testing.T) {
	r, err := Read(saved(t, example()))
	if err != nil {
		t.Fatal(err)
	}
	const want = `| Figure | Unit | Grid                | A                   | B      | Ratio                | Against | Target | Verdict |
| ---    | ---  | ---                 | ---                 | ---    | ---                  | ---     | ---    | ---     |
| get    | k/s  | 1000 (900–1200)     | 25.0 (25.0–25.0)    | failed | 40.0× (36.0–48.0)    | A       | 2×     | open    |
| a < b  | s    | 0.500 (0.500–0.500) | 0.250 (0.250–0.250) |        | 0.500× (0.500–0.500) | A       | 1×     | slower  |

- A was not yet level when its warm-up ended, at: a < b
- B failed at "get": no answer
`
	if got := written(t, r.WriteTable); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLaterResultsReplaceWholeFigures(t *testing.T) {
	later := example()
	later.Figures = []*Figure{{Row{Name: "get"}, []*Series{rounds(Grid, 1)}}}
	r, err := Read(saved(t, example()), saved(t, later))
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Figures) != 2 || len(r.Figures[0].Series) != 1 {
		t.Errorf("got\n%s", written(t, r.WriteTable))
	}
	later.Scale = 0.1
	if _, err := Read(saved(t, example()), saved(t, later)); err == nil {
		t.Error("results of two scales were mixed")
	}
}

func TestChartShowsLossesAndFailures(t *testing.T) {
	type bar struct {
		Class string `xml:"class,attr"`
		X     int    `xml:"x,attr"`
		Width int    `xml:"width,attr"`
	}
	var svg struct {
		Groups []struct {
			Bar   bar      `xml:"rect"`
			Texts []string `xml:"text"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal([]byte(written(t, example().WriteChart)), &svg); err != nil {
		t.Fatal(err)
	}
	win, loss := svg.Groups[1], svg.Groups[2] // after the legend
	if got := strings.Join(append(win.Texts, loss.Texts...), "|"); got != "get|40.0×|A; B failed|a < b|0.500×|A" {
		t.Errorf("the labels are %q", got)
	}
	// 40 is 2 to the power of 5.3.
	if loss.Bar.Class != "slower" || loss.Bar.X+loss.Bar.Width != win.Bar.X || win.Bar.Width/loss.Bar.Width != 5 {
		t.Errorf("the bars are %+v and %+v", win.Bar, loss.Bar)
	}
}

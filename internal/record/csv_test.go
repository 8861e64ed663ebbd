package record

import (
	"encoding/csv"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/record/sheet"
)

type person struct {
	FullName string `json:"full_name"`
	Score    float64
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"full_name,Score\nAnn,1234.5\nBo,1.125",
		"\ufeffscore,extra,extra,FULL NAME \r\n 1234.5 ,,, Ann\r\n\r\n,,,\r\n1.125,,,Bo\r\n",
		"full_name,Score\rAnn,1234.5\rBo,1.125\r",
		"full_name,Score\nAnn,1234.5,\nBo,1.125,\n",
		"Staff list;;\n;;\nfull-name;score;\nAnn;1.234,5;\nBo;1,125;\n",
		"sep=|\nfullName|score\nAnn|1,234.5\nBo|1.125\n",
		"full_name, score\n\"Ann\", \"1 234,5\"\nBo, \"1,125\"\n",
	} {
		expect(t, text, asCSV, person{"Ann", 1234.5}, person{"Bo", 1.125})
	}
	expect[person](t, "\n,,\n", asCSV)
	expect[person](t, "full_name,score\n", asCSV)
}

func TestCSVFieldTypes(t *testing.T) {
	type place struct{ City string }
	type everything struct {
		Small   uint8
		OK      bool
		When    time.Time
		Took    time.Duration
		Addr    netip.Addr
		Maybe   *int
		Tags    []string
		Home    place
		Work    *place
		Absent  *int
		Omitted int `json:",omitempty"`
		private int
	}
	const header = "small,ok,when,took,addr,maybe,tags,home.city,work.city,private\n"
	day, addr := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC), netip.MustParseAddr("192.0.2.1")
	expect(t, header+`255,Yes,31 Jan 2024,1:30:00,192.0.2.1,7,"[""a""]",Oslo,Rome,3`+"\n0,0,2024-01-31,0,,,,,,0", asCSV,
		&everything{255, true, day, 90 * time.Minute, addr, new(7), []string{"a"}, place{"Oslo"}, &place{"Rome"}, nil, 0, 3},
		&everything{When: day})
	expect(t, "city\nOslo\n", asCSV, struct{ *place }{&place{"Oslo"}})
	expect(t, ",id\n0,007\n", asCSV, map[string]any{"column1": "0", "id": "007"})
	expect(t, "a,b\n1,2\n3,4\n", asCSV, map[string]int{"a": 1, "b": 2}, map[string]int{"a": 3, "b": 4})
}

func TestCSVAmbiguity(t *testing.T) {
	const thousand = "full_name;score\nAnn;1.234\n"
	refuse[person](t, thousand, asCSV, `in:2: column "score" (float64): "1.234" may be 1.234 or 1234; choose with --decimal`)
	expect(t, thousand, input.Options{Records: true, Decimal: block.DecimalComma}, person{"Ann", 1234})
	expect(t, thousand+"Bo;0,5\n", asCSV, person{"Ann", 1234}, person{"Bo", 0.5})
	expect(t, "full_name,score\n192.168.100.200,1.234\n", asCSV, person{"192.168.100.200", 1.234})
	refuse[person](t, "full_name,score,tax\nAnn,1.234,\"0,5\"\n", asCSV, `in:2: column "score" (float64): "1.234" may be`)
	refuse[person](t, "full_name,score\n"+strings.Repeat("Ann,1.234\n", 20000)+"Bo,\"0,5\"\n", asCSV, `in:20002: column "score" (float64): "0,5" fits a decimal comma`)

	type event struct{ On time.Time }
	on := func(month time.Month, day int) event { return event{time.Date(2024, month, day, 0, 0, 0, 0, time.UTC)} }
	refuse[event](t, "on\n01/02/2024\n", asCSV, `in:2: column "on" (time.Time): "01/02/2024" may be 1 February or 2 January; choose with --date-order`)
	expect(t, "on\n01/02/2024\n", input.Options{Records: true, DateOrder: block.MonthFirst}, on(1, 2))
	expect(t, "on\n01/02/2024\n13/02/2024\n", asCSV, on(2, 1), on(2, 13))
	refuse[event](t, "on\n13/02/2024\n02/13/2024\n", asCSV, `in:3: column "on" (time.Time): "02/13/2024" is not a date in the order dmy`)
}

func TestCSVRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"full_name,score\n\"A\nB\",1\nBo,2,3\n": "in:4: 3 fields, but the header has 2",
		"full_name,score\nAnn,1\nBo,2,\n":       "in:3: 3 fields, but the header has 2",
		"full_name,score,\nAnn,1,x\n":           "in:2: 3 fields, but the header has 2",
		"full_name,score\nAnn,1\nThe end\n":     `in:3: 1 field, but the header has 2; the row is "The end"`,
		"full_name,score\nAnn,\n":               `in:2: column "score" is empty; to allow that, use *float64`,
		"full_name,score\nAnn,n/a\n":            `in:2: column "score" (float64): "n/a" is not a number`,
		"full_name,score\n\"Ann,1\n\"Bo\",2\n":  "in:2: a quoted field has text after its closing quote",
		"\nname,score\n":                        `in:2: no column for field "full_name"; the header has "name", "score"`,
		"full_name,score,SCORE\n":               `in:1: columns 2 and 3 are both "Score"`,
	} {
		refuse[person](t, text, asCSV, want)
	}
	refuse[map[string]string](t, "a,a\n", asCSV, `in:1: columns 1 and 2 are both "a"`)
	refuse[struct{ N uint8 }](t, "n\n256\n", asCSV, `in:2: column "n" (uint8): "256" is out of range`)
	refuse[struct{ N *int }](t, "m\n1\n", asCSV, "in:1: no column matches any field")
	refuse[int](t, "n\n1\n", asCSV, "in:1: a CSV row cannot be read as int")
}

func TestCSVMatchesTheStandardLibraryHoweverCut(t *testing.T) {
	// A cell that ends in a space is left out: encoding/csv writes it bare, and we trim it.
	cell := rapid.StringMatching(`([a1é,;|"\t\n ]{0,5}[a1é,;"\n])?`)
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "delimiter"), rapid.Bool().Draw(t, "crlf")
		rows := rapid.SliceOf(rapid.SliceOfN(cell, 3, 3)).Draw(t, "rows")
		if err := w.WriteAll(append([][]string{{"x", "y", "z"}}, rows...)); err != nil {
			t.Fatal(err)
		}
		want, wantLines := modelRecords(text.String(), w.Comma)
		s, err := store(text.String(), asCSV)
		if err != nil {
			t.Fatal(err)
		}
		s.Blocks = recut(t, s)
		got, lines, err := records[map[string]string](s)
		if err != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(lines, wantLines) {
			t.Fatalf("got %q on lines %v, %v\nwant %q on lines %v", got, lines, err, want, wantLines)
		}
	})
}

func modelRecords(text string, delimiter rune) (all []map[string]string, lines []int64) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	for row, err := r.Read(); err == nil; row, err = r.Read() {
		if line, _ := r.FieldPos(0); line > 1 && strings.Join(row, "") != "" {
			all, lines = append(all, map[string]string{"x": row[0], "y": row[1], "z": row[2]}), append(lines, int64(line))
		}
	}
	return all, lines
}

// recut cuts the text at row boundaries chosen at random.
func recut(t *rapid.T, s stored) (blocks []block.Block) {
	for start, reach := 0, 0; start < len(s.text); {
		reach = min(reach+rapid.IntRange(1, 30).Draw(t, "step"), len(s.text))
		if size, _ := sheet.Boundary(&s.Layout, s.text[start:reach]); size > 0 {
			blocks = append(blocks, block.Block{Offset: int64(start), Size: size, Line: int64(1 + strings.Count(s.text[:start], "\n"))})
			start += size
		}
	}
	return blocks
}

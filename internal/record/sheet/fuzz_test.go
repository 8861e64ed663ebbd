package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/block"
)

type row struct {
	line  int64
	cells []string
}

func scanRows(l *block.Layout, text string, line int64) (rows []row, err error) {
	s := NewScanner(l, text, line)
	for err = s.Scan(); err == nil; err = s.Scan() {
		rows = append(rows, row{s.Line, slices.Clone(s.Cells)})
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

// FuzzScan holds that text has the same rows wherever Boundary cuts it, and those that encoding/csv
// finds unless spaces or stray carriage returns make the grammars differ.
func FuzzScan(f *testing.F) {
	for _, text := range []string{"a,b\r\n\"c\n\"\"d\",\n,\ne", "\"Weird Al\" Y,5\" disk\n \"x\" ,y\n", "\"\"\n\"a\"\"\n", "\"a\r\r\nb\"\n"} {
		f.Add(text, uint8(9), false)
		f.Add(strings.ReplaceAll(text, ",", "\t"), uint8(14), true)
	}
	f.Fuzz(func(t *testing.T, text string, at uint8, tabs bool) {
		l := &block.Layout{Delimiter: map[bool]byte{false: ',', true: '\t'}[tabs]}
		whole, wholeErr := scanRows(l, text, 1)
		end, _ := Boundary(l, text[:min(int(at), len(text))])
		rows, err := scanRows(l, text[:end], 1)
		if err == nil {
			var rest []row
			rest, err = scanRows(l, text[end:], 1+int64(strings.Count(text[:end], "\n")))
			rows = append(rows, rest...)
		}
		if !errors.Is(err, wholeErr) || !reflect.DeepEqual(rows, whole) {
			t.Fatalf("cut at %d: %+v, %v; whole: %+v, %v", end, rows, err, whole, wholeErr)
		}
		if want, ok := modelRows(l, text); ok {
			if got := slices.DeleteFunc(whole, isEmpty); wholeErr != nil || len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, %v; encoding/csv finds %+v", got, wholeErr, want)
			}
		}
	})
}

func isEmpty(r row) bool { return strings.Join(r.cells, "") == "" }

func modelRows(l *block.Layout, text string) (rows []row, ok bool) {
	spaces := strings.ReplaceAll(" \t\r", string(rune(l.Delimiter)), "")
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord = rune(l.Delimiter), -1
	for {
		cells, err := r.Read()
		if err != nil {
			return slices.DeleteFunc(rows, isEmpty), errors.Is(err, io.EOF) && !strings.ContainsAny(strings.ReplaceAll(text, "\r\n", "\n"), spaces)
		}
		line, _ := r.FieldPos(0)
		rows = append(rows, row{int64(line), cells})
	}
}

// FuzzHeader holds that the header which is found is a row of the text, whose cells name the columns.
func FuzzHeader(f *testing.F) {
	for _, text := range []string{"id,name\n1,Ann\n", "Report\n\nid;price;\n1;2,5;\n", "sep=|\na|b\n", "\"a\nb\"\tc\n", "name\n", "\n,\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var l block.Layout
		if Describe(&l, text, block.Column{}) != nil || len(l.Columns) == 0 {
			return
		}
		rows, _ := scanRows(&l, text, 1) // a later row may be faulty
		at := slices.IndexFunc(rows, func(r row) bool { return r.line == l.HeaderLine })
		if at < 0 {
			t.Fatalf("no row starts on line %d: %+v", l.HeaderLine, rows)
		}
		cells := rows[at].cells
		named := func(cell string, c block.Column) bool { return strings.TrimSpace(cell) == c.Name }
		if Extent(cells) > len(l.Columns) || len(cells) > len(l.Columns)+l.Padding || !slices.EqualFunc(cells[:len(l.Columns)], l.Columns, named) {
			t.Fatalf("the header %q gives %+v", cells, l)
		}
	})
}

var (
	marks        = []block.Decimal{"", block.DecimalPoint, block.DecimalComma, block.DecimalPlain}
	notDigits    = regexp.MustCompile(`\D`)
	longExponent = regexp.MustCompile(`[eE]\D*\d{5}`)
)

// FuzzNumber holds that a number keeps all its digits, and that Int, Uint and Float give exactly its value.
func FuzzNumber(f *testing.F) {
	for _, cell := range []string{"12", "-1,234.50", "1.234,5", "(87.25)", "1 200", "1e+05", "12.0", ".5", "1e+-5", "1e-400", "1.0000000000000000001e1", "-0", ".0", "0,"} {
		for mark := range marks {
			f.Add(cell, uint8(mark))
		}
	}
	f.Fuzz(func(t *testing.T, cell string, choice uint8) {
		mark := marks[int(choice)%len(marks)]
		number, err := Number(cell, mark)
		signed, signedErr := Int(cell, mark, 64)
		unsigned, unsignedErr := Uint(cell, mark, 64)
		if mark == block.DecimalPlain && err != nil && (signedErr == nil || unsignedErr == nil) {
			mark = "" // integers presume no mark
			number, err = Number(cell, mark)
		}
		if err != nil && (signedErr == nil || unsignedErr == nil) {
			t.Fatalf("it %v, but is the integer %d or %d", err, signed, unsigned)
		}
		if err != nil || longExponent.MatchString(cell) { // which big would take long over
			return
		}
		exact, ok := new(big.Rat).SetString(number)
		if !ok || notDigits.ReplaceAllString(number, "") != notDigits.ReplaceAllString(cell, "") {
			t.Fatalf("it is rewritten as %q", number)
		}
		if signedErr == nil && exact.Cmp(big.NewRat(signed, 1)) != 0 || unsignedErr == nil && exact.Cmp(new(big.Rat).SetUint64(unsigned)) != 0 {
			t.Fatalf("%s is read as %d (%v) or %d (%v)", number, signed, signedErr, unsigned, unsignedErr)
		}
		if signedErr == nil && signed >= 0 && unsignedErr != nil {
			t.Fatalf("it is the int %d, but as a uint %v", signed, unsignedErr)
		}
		want, wantErr := strconv.ParseFloat(number, 64)
		if got, err := Float(cell, mark, 64); (err == nil) != (wantErr == nil) || got != want {
			t.Fatalf("%s is read as %v (%v)", number, got, err)
		}
	})
}

// FuzzTime holds that a date which is read without an order means the same in an order that fits it,
// that every time can be written and read back, and that RFC 3339 reads as package time reads it.
func FuzzTime(f *testing.F) {
	for _, cell := range []string{"2024-01-31", "31/01/2024 3:04 PM", "1/2/24", "Jan 5, 2024", "2024-02-29T23:59:59.5+05:30", "5 March 2024 10:00 UTC", "45321", "2024-01-31T00:00:00+24:00"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		dmy, notDMY := Time(cell, block.DayFirst)
		mdy, notMDY := Time(cell, block.MonthFirst)
		got, err := Time(cell, "")
		if want, notStandard := time.Parse(time.RFC3339, cell); notStandard == nil && want.Format(time.RFC3339Nano) == cell && writable(want) && !got.Equal(want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
		if err != nil {
			return
		}
		if notDMY != nil && notMDY != nil || notDMY == nil && !dmy.Equal(got) || notMDY == nil && !mdy.Equal(got) {
			t.Fatalf("it is %v, but %v (%v) day first and %v (%v) month first", got, dmy, notDMY, mdy, notMDY)
		}
		if back, err := Time(got.Format(time.RFC3339Nano), ""); err != nil || !back.Equal(got) || !writable(got) {
			t.Fatalf("%v is read back as %v, %v; writable: %v", got, back, err, writable(got))
		}
	})
}

func writable(t time.Time) bool {
	_, err := t.MarshalText()
	return err == nil
}

// FuzzDuration holds that text with colons is hours, minutes and seconds, or else refused.
func FuzzDuration(f *testing.F) {
	for _, cell := range []string{"1h30m", "1:30:00", "-0:00:01.5", "1:30", "1:2m3:4", "1:2:3m", "1.5:00:00"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		got, err := Duration(cell)
		if parts := strings.Split(cell, ":"); len(parts) == 3 {
			seconds, fraction, _ := strings.Cut(parts[2], ".")
			if seconds != "" && !notDigits.MatchString(strings.TrimLeft(parts[0], "+-")+parts[1]+seconds+fraction) {
				cell = parts[0] + "h" + parts[1] + "m" + parts[2] + "s"
			}
		}
		if want, wantErr := time.ParseDuration(cell); (err == nil) != (wantErr == nil) || got != want {
			t.Fatalf("got %v, %v; want %v, %v", got, err, want, wantErr)
		}
	})
}

package input

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/record/sheet"
)

// These are values for Options.Format that no block has.
const (
	TSV  block.Format = "tsv"  // its blocks are CSV with a tab for the delimiter
	JSON block.Format = "json" // arrays of records, or records over several lines; its blocks are JSON Lines

	Parquet block.Format = "parquet" // its blocks are Rows
)

// Options say how to read a source. The zero value works everything out.
type Options struct {
	// Format is by default that of the file's extension. Set it to Lines for a task
	// that reads lines, so that faulty quoting in a .csv file does not stop it.
	Format block.Format

	// Records says that the task wants structs or maps. A source with no known
	// extension is then JSON or CSV, by its first character, instead of Lines.
	Records bool

	// Objects says that no record is a JSON array, so that one holds records even in a file named .jsonl.
	Objects bool

	Delimiter rune            // of CSV fields; 0 to work it out from the header
	Encoding  string          // a name from the WHATWG standard, or "bytes"; by default UTF-8
	Decimal   block.Decimal   // point or comma; by default what each column shows
	DateOrder block.DateOrder // dmy or mdy; by default what each column shows

	// Preceding is how many bytes of input came before this source. See [Source.Next].
	Preceding int64
}

// For returns the options for a task whose records are lines, or else structs or maps.
func (o Options) For(lines bool) Options {
	if o.Records = !lines; lines {
		o.Format = block.Lines
	}
	return o
}

// Validate reports an option that has no meaning, by the name of its flag.
func (o Options) Validate() error {
	switch {
	case !slices.Contains([]block.Format{"", block.Lines, block.CSV, TSV, block.JSONL, JSON, Parquet}, o.Format):
		return fmt.Errorf("unknown --input-format %q; use lines, csv, tsv, jsonl, json or parquet", o.Format)
	case o.Delimiter != 0 && !sheet.CanDelimit(o.Delimiter):
		return fmt.Errorf("--delimiter cannot be %q; use one ASCII character other than a quote or a line end", o.Delimiter)
	case !slices.Contains([]block.Decimal{"", block.DecimalPoint, block.DecimalComma}, o.Decimal):
		return fmt.Errorf("unknown --decimal %q; use point or comma", o.Decimal)
	case !slices.Contains([]block.DateOrder{"", block.DayFirst, block.MonthFirst}, o.DateOrder):
		return fmt.Errorf("unknown --date-order %q; use dmy or mdy", o.DateOrder)
	}
	_, err := decoderFor(o.Encoding)
	return err
}

var extensions = map[string]block.Format{
	".csv": block.CSV, ".tsv": TSV, ".jsonl": block.JSONL, ".ndjson": block.JSONL, ".parquet": Parquet,
}

// startsJSON matches an object, an array of objects and an empty array, but not a header such as [id],[name].
var startsJSON = regexp.MustCompile(`^\s*((\[\s*)?\{|\[\s*\]\s*$)`)

// format returns the format of the named source, whose text starts with head.
func (o Options) format(name, head string) block.Format {
	switch stated := o.stated(name); {
	case stated != "":
		return stated
	case !o.Records:
		return block.Lines
	case extension(name) == ".json", startsJSON.MatchString(head):
		return block.JSONL
	}
	return block.CSV
}

// stated returns the format that the user or the source's name states, if either does.
func (o Options) stated(name string) block.Format {
	return cmp.Or(o.Format, extensions[extension(name)])
}

func extension(name string) string {
	return filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst"))
}

// unfolds reports whether the source is JSON that must be rewritten to have one record on each line.
// What is stated to be JSON Lines is left alone if an array there may be a record.
func (o Options) unfolds(name, head string) bool {
	stated := o.stated(name)
	return stated == JSON || (stated == "" || o.Objects) && o.format(name, head) == block.JSONL && startsDocument(head)
}

package duck

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

const feedFunction = "grid_rows"

// A feed is rows that SQL can read.
type feed struct {
	id      int64
	columns []column.Column // as the table function gives them, before any cast
	count   int64
	pages   func() iter.Seq2[[]byte, error]
	invalid error // why no query can read it

	mu       sync.Mutex
	failures []error
}

// feeds holds those that have not been released.
type feeds struct {
	last atomic.Int64
	byID sync.Map
}

// Feed returns SQL that yields rows when it follows FROM, with or without an alias. Until release, any
// connection may read it, any number of times and concurrently. Count is a hint for the planner.
//
// Each reading calls pages on a goroutine of its own. A page holds whole rows, and need not outlast
// its turn. An error from pages fails the query, which returns it as it is. A query cannot be interrupted
// while it waits for a page, so pages must give up when the query's context ends.
//
// A cell of a DATE, TIME, INTERVAL, UUID or JSON may be any text that casts to one. A timestamp
// loses the digits that its type has no room for.
func (db *DB) Feed(columns []column.Column, count int64, pages func() iter.Seq2[[]byte, error]) (source string, release func()) {
	f := &feed{id: db.feeds.last.Add(1), count: max(count, 0), pages: pages, invalid: checkColumns(columns)}
	source = fmt.Sprintf("%s(%d)", feedFunction, f.id)
	if f.invalid == nil {
		f.columns = carriers(columns)
		source = withCasts(source, columns, f.columns)
	}
	db.feeds.byID.Store(f.id, f)
	return source, func() { db.feeds.byID.Delete(f.id) }
}

// Pages returns rows that are in memory as [DB.Feed] takes them.
func Pages(pages ...[]byte) func() iter.Seq2[[]byte, error] {
	return func() iter.Seq2[[]byte, error] { return codec.Blocks(pages...) }
}

func checkColumns(columns []column.Column) error {
	if len(columns) == 0 {
		return refusal(classInput, "rows and structs need at least one column")
	}
	seen := make(map[string]bool, len(columns))
	for _, c := range columns {
		if c.Name == "" || strings.ContainsRune(c.Name, 0) || seen[foldName(c.Name)] {
			return refusal(classInput, "the column name %q is empty, repeated or holds a NUL byte", c.Name)
		}
		seen[foldName(c.Name)] = true
		if err := checkType(c.Name, c.Type); err != nil {
			return err
		}
	}
	return nil
}

// foldName ignores case as DuckDB does, which is only in ASCII.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, name)
}

func checkType(name string, t column.Type) error {
	_, scalar := scalarIDs[t.Kind]
	switch {
	case scalar, t.Kind == column.JSON,
		t.Kind == column.Decimal && 0 <= t.Scale && max(t.Scale, 1) <= t.Width && t.Width <= decimalDigits:
		return nil
	case t.Kind == column.List:
		return checkType(name, *t.Elem)
	case t.Kind == column.Struct:
		return checkColumns(t.Fields)
	default:
		return refusal(classUnsupported, "column %s: the type %s is not supported; choose another", column.Quote(name), t)
	}
}

// carriers returns columns with VARCHAR in place of the types that DuckDB is left to parse.
func carriers(columns []column.Column) []column.Column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		columns[i].Type = carrier(c.Type)
	}
	return columns
}

func carrier(t column.Type) column.Type {
	switch t.Kind {
	case column.Date, column.Time, column.Interval, column.UUID, column.JSON:
		t.Kind = column.Varchar
	case column.List:
		t.Elem = new(carrier(*t.Elem))
	case column.Struct:
		t.Fields = carriers(t.Fields)
	}
	return t
}

func withCasts(source string, wanted, carried []column.Column) string {
	var casts []string
	for i, c := range wanted {
		if spelling := c.Type.String(); spelling != carried[i].Type.String() {
			casts = append(casts, fmt.Sprintf("%s::%s AS %[1]s", column.Quote(c.Name), spelling))
		}
	}
	if casts == nil {
		return source
	}
	return fmt.Sprintf("(SELECT * REPLACE (%s) FROM %s)", strings.Join(casts, ", "), source)
}

func (fs *feeds) find(id int64) (*feed, bool) {
	found, _ := fs.byID.Load(id)
	f, ok := found.(*feed)
	return f, ok
}

// Only text can pass through DuckDB, so a feed keeps its errors and sends a ticket for each.
const ticketFormat = feedFunction + "(%d), failure %d:"

func (f *feed) ticket(err error) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures = append(f.failures, err)
	return fmt.Sprintf(ticketFormat+" %q", f.id, len(f.failures)-1, err)
}

// cause returns the error that a message is a ticket for, or nil.
func (fs *feeds) cause(message string) error {
	var id int64
	var index uint
	if _, err := fmt.Sscanf(message, ticketFormat, &id, &index); err != nil {
		return nil
	}
	f, ok := fs.find(id)
	if !ok {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if index >= uint(len(f.failures)) {
		return nil
	}
	return f.failures[index]
}

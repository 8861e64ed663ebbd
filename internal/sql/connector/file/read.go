package file

import (
	"context"
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// Read yields the rows of each file in turn.
func (t *Table) Read(ctx context.Context, request source.Request) source.Pages {
	return source.Paginate(func(emit func([]byte) error) error {
		all, err := t.list(ctx)
		if err == nil {
			r := &reader{all: all, fields: source.Pick(t.mapping, request.Columns), emit: emit, surveys: map[string]sheets{}}
			err = r.read()
		}
		return t.advise(err)
	})
}

// A reader is the state of one call of Read.
type reader struct {
	all    parts
	fields []object.Field
	emit   func(row []byte) error

	at      int               // the place of the present part
	surveys map[string]sheets // by external name, of the columns that have needed one
	row     []byte
}

func (r *reader) read() error {
	if err := r.checkHeaders(); err != nil {
		return err
	}
	for p, err := range r.all {
		switch {
		case err != nil:
		case p.isCSV():
			err = r.readCSV(p)
		default:
			err = r.readRecords(p)
		}
		if err != nil {
			return err
		}
		r.at++
	}
	return nil
}

// checkHeaders refuses a column that no file has, which would otherwise be all NULL.
func (r *reader) checkHeaders() error {
	missing := slices.Clone(r.fields)
	var first []string
	for p, err := range r.all {
		if err != nil {
			return err
		}
		header := p.header()
		if len(header) == 0 && !p.isCSV() {
			return nil // any of its records may have any field
		}
		missing = slices.DeleteFunc(missing, func(f object.Field) bool { return len(matches(header, f.External)) > 0 })
		if len(missing) == 0 {
			return nil
		}
		if len(first) == 0 {
			first = header
		}
	}
	if len(first) == 0 {
		return nil
	}
	return fmt.Errorf("no file has a column %q; the first has %s", missing[0].External, record.List(first))
}

// matches returns the places of a name in a header, or else of the names that differ from it only as people vary them.
func matches(header []string, name string) []int {
	var exact, alike []int
	for i, h := range header {
		if h == name {
			exact = append(exact, i)
		} else if record.Fold(h) == record.Fold(name) {
			alike = append(alike, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return alike
}

// locate returns the place in a part's header of each column, or -1.
func (r *reader) locate(p part) ([]int, error) {
	header, places := p.header(), make([]int, len(r.fields))
	for i, f := range r.fields {
		found := matches(header, f.External)
		if len(found) > 1 {
			return nil, &record.Error{Source: p.Source, Line: max(p.Layout.HeaderLine, 1),
				Err: fmt.Errorf("columns %d and %d are both named %q; rename one of them", found[0]+1, found[1]+1, f.External)}
		}
		places[i] = append(found, -1)[0]
	}
	return places, nil
}

func (r *reader) readRecords(p part) error {
	places, err := r.locate(p)
	if err != nil {
		return err
	}
	fields := slices.Clone(r.fields)
	for i, place := range places {
		if place >= 0 {
			fields[i].External = p.Layout.Columns[place].Name
		}
	}
	var rec source.Record
	return p.eachRecord(func(value codec.Raw) error {
		if err := rec.Reset(value); err != nil {
			return err
		}
		return r.emitRow(func(dst []byte, i int) ([]byte, error) { return rec.AppendCell(dst, &fields[i]) })
	})
}

func (r *reader) emitRow(appendCell func(dst []byte, i int) ([]byte, error)) (err error) {
	r.row = msgp.AppendArrayHeader(r.row[:0], uint32(len(r.fields)))
	for i := range r.fields {
		if r.row, err = appendCell(r.row, i); err != nil {
			return err
		}
	}
	return r.emit(r.row)
}

package file

import (
	"context"
	"errors"
	"slices"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/load"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// Infer returns the columns that a cache would have if all the rows were loaded into it.
func (t *Table) Infer(ctx context.Context) ([]object.Field, error) {
	all, err := t.list(ctx)
	if err != nil {
		return nil, t.advise(err)
	}
	fields, err := infer(all)
	return fields, t.advise(err)
}

func infer(all parts) ([]object.Field, error) {
	sheets, err := survey(all, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	var in source.Inference
	at := 0
	for p, err := range all {
		if err == nil {
			err = addPart(&in, p, sheets, at)
		}
		if err != nil {
			return nil, err
		}
		at++
	}
	return in.Columns()
}

func addPart(in *source.Inference, p part, sheets sheets, at int) error {
	if !p.isCSV() {
		var r source.Record
		return p.eachRecord(func(value codec.Raw) error { in.Add(value); return r.Reset(value) })
	}
	sheet, err := sheets.of(p, at)
	if err != nil {
		return err
	}
	add := func(_ int64, cells record.Cells) error {
		value, err := sheet.Record(cells)
		if err == nil {
			in.Add(value)
		}
		return err
	}
	blank := make(record.Cells, len(p.Layout.Columns)) // so that a header alone gives columns
	return errors.Join(add(0, blank), eachRow(p, add))
}

// sheets are those of the CSV parts, by their places among all parts.
type sheets map[int]surveyed

type surveyed struct {
	load.Sheet
	header []string
}

func (s sheets) of(p part, at int) (load.Sheet, error) {
	if found, ok := s[at]; ok && slices.Equal(found.header, p.header()) {
		return found.Sheet, nil
	}
	return load.Sheet{}, errors.New(p.Source + " changed while it was being read; try again")
}

// survey goes through all rows of CSV to find how the wanted columns are written.
func survey(all parts, wanted func(header string) bool) (sheets, error) {
	s, found := load.NewSurvey(wanted), sheets{}
	at := 0
	for p, err := range all {
		if err == nil && p.isCSV() {
			var sheet load.Sheet
			if sheet, err = s.Add(p.Span); err == nil {
				found[at], err = surveyed{sheet, p.header()}, eachRow(p, sheet.Show)
			}
		}
		if err != nil {
			return nil, err
		}
		at++
	}
	return found, s.Settle()
}

package load

import (
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/record"
)

// A Survey gives CSV columns the names and types that a load would, for a caller that makes both
// passes itself: add a sheet for each source, show it each row, and settle.
type Survey struct {
	schema *schema
	wanted func(header string) bool
}

// NewSurvey returns a survey in which all but the wanted columns stay text.
func NewSurvey(wanted func(header string) bool) *Survey {
	return &Survey{newSchema(Options{}), wanted}
}

// Add returns the sheet of a CSV source, or the fault in its header. What its layout settles holds.
func (s *Survey) Add(span *block.Span) (Sheet, error) {
	t, err := s.schema.addTable(span)
	if err != nil {
		return Sheet{}, at(span.Source, span.Layout.HeaderLine, err)
	}
	for i, c := range t.columns {
		described := t.header[i]
		*c = *newColumn(c.field, c.source, described, input.Options{Decimal: described.Decimal, DateOrder: described.DateOrder})
		if !s.wanted(record.ColumnName(described, i)) {
			c.keepAsText()
		}
	}
	return Sheet{t}, nil
}

// Settle gives each column its type, or names a cell that can be read in two ways.
func (s *Survey) Settle() error { return s.schema.settle(func(string) {}) }

// A Sheet is one source of a survey.
type Sheet struct{ table *table }

// Show takes in a row, before the survey is settled.
func (s Sheet) Show(line int64, cells record.Cells) error { return s.table.survey(line, cells) }

// Column returns a column of a settled survey, with how it writes its numbers or dates, if it has any.
func (s Sheet) Column(i int) block.Column {
	described := s.table.header[i]
	switch fits := s.table.columns[i].fits; {
	case fits&numbers != 0:
		described.Decimal, _ = fits.convention()
	case fits&times != 0:
		_, described.DateOrder = fits.convention()
	}
	return described
}

// Record returns the value of a row of a settled survey. The field of an empty cell is nil.
func (s Sheet) Record(cells record.Cells) (value codec.Raw, err error) {
	value = msgp.AppendMapHeader(nil, uint32(len(s.table.columns)))
	for i, c := range s.table.columns {
		cell := cells[i]
		if c.fits != 0 {
			cell = strings.TrimSpace(cell)
		}
		if value = msgp.AppendString(value, c.field.name); cell == "" {
			value = msgp.AppendNil(value)
		} else if value, err = c.fits.appendCell(value, cell); err != nil {
			return nil, c.cellError(cell, err)
		}
	}
	return value, nil
}

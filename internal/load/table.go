package load

import (
	"errors"
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/record"
)

var errHeaderAgain = errors.New("the row repeats the header; remove it, or if files were joined, name each of them instead")

// A table turns the rows of one CSV file into records.
type table struct {
	header  []block.Column
	columns []*column

	// These are reused from row to row.
	row   object
	value []byte
}

// checkKey refuses a table that lacks a field of the key, before its rows are read in vain.
func (t *table) checkKey(key []string) error {
	if len(key) == 0 {
		return errNoKey(t.row.names())
	}
	for _, name := range key {
		if _, err := t.row.find(name); err != nil {
			return err
		}
	}
	return nil
}

// CheckRow refuses a CSV row that repeats the header. It would become a record, and make every column text.
func CheckRow(header []block.Column, cells record.Cells) error {
	if len(cells) > 1 && slices.EqualFunc(cells, header, func(cell string, c block.Column) bool { return cell == c.Name }) {
		return errHeaderAgain
	}
	return nil
}

// survey shows a row to the columns.
func (t *table) survey(line int64, cells record.Cells) error {
	if err := CheckRow(t.header, cells); err != nil {
		return err
	}
	for i, c := range t.columns {
		c.survey(line, cells[i])
	}
	return nil
}

// record returns the record of a row, once the columns are settled.
// It is valid until the next call, and it overwrites the cells.
func (t *table) record(cells record.Cells, keys *keyer) (r Record, err error) {
	var filled uint32
	for i, c := range t.columns {
		if c.fits != 0 {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if cells[i] != "" {
			filled++
		}
	}
	t.value = msgp.AppendMapHeader(t.value[:0], filled)
	for i, c := range t.columns {
		if t.row[i].value, err = t.appendField(c, cells[i]); err != nil {
			return Record{}, c.cellError(cells[i], err)
		}
	}
	key, err := keys.key(t.row)
	return Record{Key: key, Value: t.value}, err
}

// appendField adds a cell to the value unless it is empty, and returns the cell's own encoding.
func (t *table) appendField(c *column, cell string) (encoded []byte, err error) {
	if cell == "" {
		return nil, nil
	}
	named := msgp.AppendString(t.value, c.field.name)
	if t.value, err = c.fits.appendCell(named, cell); err != nil {
		return nil, err
	}
	return t.value[len(named):], nil
}

package write

import (
	"slices"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// loose reports whether a column's values are stored as they come. An inferred type only describes
// the records so far, and a cast to it could round a number or drop a field unasked.
func loose(target *table.Schema, col int) bool {
	return target.Inferred() && narrow(&target.Columns[col].Type)
}

func narrow(t *column.Type) bool {
	if t.Kind == column.List {
		return narrow(t.Elem)
	}
	return t.Kind.Whole() || t.Kind == column.Decimal || t.Kind == column.Struct || t.Kind == column.Other
}

// An assigner puts cells into some columns of records.
type assigner struct {
	target  *table.Schema
	typed   *table.Schema // in which the loose columns have the types of their cells
	columns []int
}

// newAssigner takes the types of the cells, or nil if they are plain values.
func newAssigner(target *table.Schema, columns []int, cells []column.Column) *assigner {
	a := &assigner{target, target, columns}
	for i, col := range columns {
		if !loose(target, col) {
			continue
		}
		if a.typed == target {
			a.typed = new(*target)
			a.typed.Columns = slices.Clone(target.Columns)
		}
		if t := &a.typed.Columns[col].Type; cells == nil || t.Kind.Numeric() {
			*t = column.Type{Kind: column.Other, Name: t.String()}
		} else {
			*t = cells[i].Type
		}
	}
	return a
}

// admit checks that the cells for loose columns are of their sort. A number that fits its column gets that form.
func (a *assigner) admit(cells []codec.Raw) error {
	for i, col := range a.columns {
		if !loose(a.target, col) {
			continue
		}
		c, kind := &a.target.Columns[col], tokenOf(cells[i]).Kind
		if !ofSort(c.Type.Kind, kind) {
			shown, _, _ := codec.AppendJSON(nil, cells[i])
			return invalid("the column %s of table %s is a %s so far, and cannot take %.60s; use a cast", column.Quote(c.Name), a.target.Name, c.Type, shown)
		}
		if cell, fits := table.Fit(c.Type, cells[i]); fits && kind.Numeric() {
			cells[i] = cell
		}
	}
	return nil
}

func ofSort(sort column.Kind, value codec.Kind) bool {
	switch {
	case value == codec.Nil, sort == column.Other:
		return true
	case sort == column.List:
		return value == codec.List
	case sort == column.Struct:
		return value == codec.Map
	default:
		return value.Numeric()
	}
}

func (a *assigner) insert(cells []codec.Raw) (write, error) {
	if err := a.admit(cells); err != nil {
		return write{}, err
	}
	address, record, err := a.typed.Create(a.columns, cells)
	if err != nil {
		return write{}, invalid("%v", err)
	}
	return write{Address: address, verb: statement.Insert, record: record}, nil
}

// update takes a write that still has the old record.
func (a *assigner) update(w write, cells []codec.Raw) (write, error) {
	err := a.admit(cells)
	if err == nil {
		w.record, err = a.typed.Update(w.record, a.columns, cells)
	}
	if err == nil && sets(a.target, a.columns, table.Val) {
		err = a.target.Check(&cacheop.State{Key: w.Entry, Value: w.record})
	}
	if err != nil {
		return w, invalid("key %s: %v", keyOf(&a.target.Cache, w.Entry), err)
	}
	w.verb = statement.Update
	return w, nil
}

// A replacement is what INSERT OR REPLACE sets in a record that exists.
type replacement struct {
	assigner
	cells []codec.Raw
}

// replacement keeps, of an inserted row's first few cells, those that are not of the key.
func (a *assigner) replacement(cells []codec.Raw) *replacement {
	r := &replacement{assigner: assigner{target: a.target, typed: a.typed}}
	for i, cell := range cells {
		if col := a.columns[i]; !isKey(a.target, col) {
			r.columns, r.cells = append(r.columns, col), append(r.cells, slices.Clone(cell))
		}
	}
	return r
}

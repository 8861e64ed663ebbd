package source

import (
	"errors"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/table"
)

// An Inference finds the columns that records would have in a cache. The zero value is ready for use.
type Inference struct {
	cache cacheop.Info
	shape table.Shape
}

// Add takes in a record.
func (in *Inference) Add(record codec.Raw) { in.shape.Add(&in.cache, &cacheop.State{Value: record}) }

// Columns returns those of the records so far.
func (in *Inference) Columns() (fields []object.Field, err error) {
	schema := table.New(&in.cache, &in.shape)
	for _, c := range schema.Columns {
		if table.Nameable(c.Name) {
			fields = append(fields, object.Field{Column: c.Column.Column, External: c.Name})
		}
	}
	switch {
	case schema.Wide:
		return nil, errors.New("the records have too many fields to infer columns from; list the columns")
	case len(fields) == 0:
		return nil, errors.New("there are no records with fields to infer columns from; list the columns")
	}
	return fields, nil
}

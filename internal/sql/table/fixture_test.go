package table_test

import (
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func js(text string) codec.Raw { return must(codec.FromJSON[codec.Raw]([]byte(text))) }

func raw[T any](v T) codec.Raw { return must(codec.Marshal(v)) }

func at(text string) codec.Raw { return raw(must(time.Parse(time.RFC3339, text)).UTC()) }

func text(value []byte) string {
	out, _, err := codec.AppendJSON(nil, value)
	return string(must(out, err))
}

// x returns a record whose one field is x.
func x(value codec.Raw) codec.Raw { return append(msgp.AppendString([]byte{0x81}, "x"), value...) }

func of(kind column.Kind) column.Type { return column.Type{Kind: kind} }

func dec(width, scale int) column.Type {
	return column.Type{Kind: column.Decimal, Width: width, Scale: scale}
}

func listOf(t column.Type) column.Type { return column.Type{Kind: column.List, Elem: &t} }

func structOf(fields ...column.Column) column.Type {
	return column.Type{Kind: column.Struct, Fields: fields}
}

func col(name string, t column.Type) column.Column { return column.Column{Name: name, Type: t} }

func cache(key ...string) *cacheop.Info {
	return &cacheop.Info{Name: "people", Config: cacheop.Config{Key: key}, Namespace: cacheop.Namespace{Partitions: 8}}
}

// declare returns a schema in which a name that ends in "!" is NOT NULL.
func declare(info *cacheop.Info, columns ...column.Column) *table.Schema {
	for _, c := range columns {
		name, notNull := strings.CutSuffix(c.Name, "!")
		info.Table.Columns = append(info.Table.Columns, cacheop.Column{Column: col(name, c.Type), NotNull: notNull})
	}
	return table.New(info, nil)
}

func infer(info *cacheop.Info, records ...cacheop.State) *table.Schema {
	var shape table.Shape
	for i := range records {
		shape.Add(info, &records[i])
	}
	return table.New(info, &shape)
}

func state(entry, value string) cacheop.State { return cacheop.State{Key: entry, Value: js(value)} }

// find returns the columns whose names are separated by spaces.
func find(s *table.Schema, names string) (columns []int) {
	for name := range strings.FieldsSeq(names) {
		index, ok := s.Find(name)
		if !ok {
			panic("no column " + name)
		}
		columns = append(columns, index)
	}
	return columns
}

func cells(list string) []codec.Raw { return must(codec.Unmarshal[[]codec.Raw](js(list))) }

func visible(s *table.Schema) string {
	var columns []column.Column
	for _, c := range s.Columns {
		if !c.Hidden {
			columns = append(columns, c.Column.Column)
		}
	}
	return strings.ReplaceAll(column.Declare(columns), `"`, "")
}

func everything(s *table.Schema) (columns []int) {
	for i := range s.Columns {
		columns = append(columns, i)
	}
	return columns
}

package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// A change is the cells that a statement gives one record, sorted by what they set.
type change struct {
	key, fields []setting
	whole       codec.Raw // of Val
}

// A setting is a cell for a column.
type setting struct {
	col    int
	cell   value
	stored codec.Raw // nil for NULL
}

func (s *Schema) change(columns []int, cells []codec.Raw) (c change, err error) {
	if len(columns) != len(cells) {
		return c, fmt.Errorf("cache %s: %d values for %d columns", s.Cache.Name, len(cells), len(columns))
	}
	c.fields = make([]setting, 0, len(columns))
	for i, col := range columns {
		name, role := s.Columns[col].Name, s.role(col)
		if role > valRole {
			return c, fmt.Errorf("cache %s: the column %s cannot be set", s.Cache.Name, name)
		}
		if slices.Contains(columns[:i], col) || (role == valRole && c.whole != nil) {
			return c, fmt.Errorf("cache %s: the column %s is set twice", s.Cache.Name, column.Quote(name))
		}
		set, err := s.setting(col, cells[i])
		switch {
		case err != nil:
			return c, err
		case role == partRole || role == keyRole:
			c.key = append(c.key, set)
		case set.stored == nil && (role == valRole || s.Columns[col].NotNull):
			return c, s.errNull(col)
		case role == valRole:
			c.whole = set.stored
		default:
			c.fields = append(c.fields, set)
		}
	}
	if c.whole != nil && len(c.fields) > 0 {
		return c, fmt.Errorf("cache %s: %s is the whole record; set it or fields, not both", s.Cache.Name, Val)
	}
	return c, nil
}

// setting works out what to store for a cell, and makes sure that its column can read that.
func (s *Schema) setting(col int, cell codec.Raw) (setting, error) {
	c := &s.Columns[col]
	v, ok := parse(cell)
	if !ok {
		return setting{}, fmt.Errorf("cache %s: the value for the column %s is damaged", s.Cache.Name, column.Quote(c.Name))
	}
	stored, err := store(&c.Type, v)
	if err != nil {
		return setting{}, fmt.Errorf("cache %s: the column %s cannot hold %s: %w", s.Cache.Name, column.Quote(c.Name), Excerpt(cell), err)
	}
	back, ok := Fit(c.Type, stored)
	if !ok {
		return setting{}, fmt.Errorf("cache %s: %s does not fit the column %s %s", s.Cache.Name, Excerpt(cell), column.Quote(c.Name), c.Type)
	}
	if bytes.Equal(stored, null) {
		stored = nil
	}
	v, _ = parse(back)
	return setting{col, v, stored}, nil
}

// store returns the value that a cell stands for. A date is its midnight, which is how
// `cache load` stores one and what a time.Time can decode.
func store(t *column.Type, cell value) (stored codec.Raw, err error) {
	stored = rewrite(nil, t, cell, func(dst []byte, kind column.Kind, cell value) []byte {
		switch {
		case kind == column.JSON && cell.Kind == codec.String:
			meant, syntax := codec.FromJSON[codec.Raw](cell.Data)
			err = cmp.Or(err, syntax)
			return append(dst, meant...)
		case kind == column.Date:
			if day, ok := dateOf(&cell); ok {
				return msgp.AppendTimeExt(dst, day)
			}
		}
		return append(dst, cell.raw...)
	})
	return stored, err
}

func (s *Schema) errNull(col int) error {
	return fmt.Errorf("cache %s: the column %s cannot be NULL", s.Cache.Name, column.Quote(s.Columns[col].Name))
}

func (s *Schema) checkLimits(record codec.Raw) error {
	_, err := codec.Skip(record)
	if err = cmp.Or(err, cacheop.CheckValue(record)); err != nil {
		return fmt.Errorf("cache %s: %w", s.Cache.Name, err)
	}
	return nil
}

package table

import (
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// Create returns the record that has these canonical cells in these columns, and where it belongs.
// The caller supplies defaults.
func (s *Schema) Create(columns []int, cells []codec.Raw) (cacheop.Address, codec.Raw, error) {
	c, err := s.change(columns, cells)
	if err != nil {
		return cacheop.Address{}, nil, err
	}
	key, err := s.keyOf(c)
	if err != nil {
		return cacheop.Address{}, nil, err
	}
	address, err := s.Cache.Address(key)
	if err != nil {
		return cacheop.Address{}, nil, fmt.Errorf("cache %s: %w", s.Cache.Name, err)
	}
	record := c.whole
	if record == nil {
		record, err = s.assemble(key, c)
	} else {
		err = s.Check(&cacheop.State{Key: address.Entry, Value: record})
	}
	if err == nil {
		err = s.checkLimits(record)
	}
	if err != nil {
		return cacheop.Address{}, nil, err
	}
	return address, record, nil
}

// Check returns the first misfit that a record would be in a declared column or a key column.
// Create checks all that itself. Update cannot, as it does not know the key: after setting [Val], ask here.
func (s *Schema) Check(record *cacheop.State) error {
	columns := s.keyColumns()
	if !s.Inferred() {
		columns = s.columnsIn(fieldRole, partRole)
	}
	if _, misfits := s.Reader(columns).Append(nil, 0, record); len(misfits) > 0 {
		return misfits[0].Err
	}
	return nil
}

// keyOf returns the key that the key columns and [Key] agree on.
func (s *Schema) keyOf(c change) (affinity.Key, error) {
	key, given := make(affinity.Key, s.Parts()), make([]bool, s.Parts())
	for _, set := range c.key {
		first, _ := s.Part(set.col)
		parts, err := s.partsOf(set)
		if err != nil {
			return nil, err
		}
		for i, text := range parts {
			if given[first+i] && key[first+i] != text {
				return nil, fmt.Errorf("cache %s: a part of the key cannot be both %q and %q; set %s or the key's columns",
					s.Cache.Name, shorten(key[first+i]), shorten(text), Key)
			}
			key[first+i], given[first+i] = text, true
		}
	}
	if part := slices.Index(given, false); part >= 0 {
		return nil, fmt.Errorf("cache %s: a record needs a key; give the column %s a value", s.Cache.Name, column.Quote(s.columnFor(part)))
	}
	return key, nil
}

// columnFor returns the name of the first column that gives a part of the key.
func (s *Schema) columnFor(part int) string {
	for col, c := range s.Columns {
		if own, ok := s.Part(col); ok && own == part {
			return c.Name
		}
	}
	return Key
}

// partsOf returns the parts of a key that one cell gives.
func (s *Schema) partsOf(set setting) (parts []string, err error) {
	c := &s.Columns[set.col]
	t, cells, count := &c.Type, []value{set.cell}, 1
	if _, single := s.Part(set.col); !single && !set.cell.null() {
		t, cells, count = t.Elem, nil, s.Parts()
		for _, cell := range set.cell.elements() {
			cells = append(cells, cell)
		}
	}
	for _, cell := range cells {
		if cell.null() {
			return nil, fmt.Errorf("cache %s: the key column %s cannot be NULL", s.Cache.Name, column.Quote(c.Name))
		}
		text := partText(&cell)
		if _, ok := appendPart(nil, t, text); ok && (t.Kind != column.Other || speaksForItself(&cell)) {
			parts = append(parts, text)
		}
	}
	if len(parts) != count || len(cells) != count {
		return nil, fmt.Errorf("cache %s: %s cannot be the key in the column %s %s", s.Cache.Name, Excerpt(set.cell.raw), column.Quote(c.Name), c.Type)
	}
	return parts, nil
}

// speaksForItself reports whether a cell can be a part of a key with no type to say how it is written.
func speaksForItself(cell *value) bool {
	return cell.Kind == codec.String || cell.Kind == codec.Int || cell.Kind == codec.Uint || cell.Kind == codec.Time || cell.Kind == codec.Bool
}

// assemble returns a record whose fields are in the order of their columns.
func (s *Schema) assemble(key affinity.Key, c change) (codec.Raw, error) {
	values := make([]codec.Raw, len(s.Columns))
	for _, set := range slices.Concat(c.key, c.fields) {
		values[set.col] = set.stored
	}
	fields := fieldList{body: make([]byte, 0, 256)}
	for col, stored := range values {
		switch role := s.role(col); {
		case role == partRole && stored == nil:
			var err error
			if stored, err = s.storedPart(col, key); err != nil {
				return nil, err
			}
		case role == fieldRole && stored == nil && s.Columns[col].NotNull:
			return nil, s.errNull(col)
		case role != partRole && role != fieldRole:
			continue
		}
		fields.add(msgp.AppendString(make([]byte, 0, 32), s.Columns[col].Source()), stored)
	}
	return fields.record(), nil
}

// storedPart returns the field for a key column that only [Key] gave a value.
func (s *Schema) storedPart(col int, key affinity.Key) (codec.Raw, error) {
	c := &s.Columns[col]
	part, _ := s.Part(col)
	cell, ok := appendPart(nil, &c.Type, key[part])
	if !ok {
		return nil, fmt.Errorf("cache %s: %q cannot be the key in the column %s %s", s.Cache.Name, shorten(key[part]), column.Quote(c.Name), c.Type)
	}
	set, err := s.setting(col, cell)
	return set.stored, err
}

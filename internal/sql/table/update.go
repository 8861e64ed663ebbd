package table

import (
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// Update returns a record with these canonical cells in these columns. NULL removes a field,
// and the other fields keep their bytes and their order. If [Val] is set, follow with [Schema.Check].
func (s *Schema) Update(record codec.Raw, columns []int, cells []codec.Raw) (codec.Raw, error) {
	for _, col := range columns {
		if role := s.role(col); role == partRole || role == keyRole {
			return nil, fmt.Errorf("cache %s: the key column %s cannot change; delete the record and insert another",
				s.Cache.Name, column.Quote(s.Columns[col].Name))
		}
	}
	c, err := s.change(columns, cells)
	if err != nil {
		return nil, err
	}
	updated := c.whole
	if updated == nil {
		updated, err = s.overlay(record, c.fields)
	}
	if err == nil {
		err = s.checkLimits(updated)
	}
	if err != nil {
		return nil, err
	}
	return updated, nil
}

// overlay sets fields in a record. Of several that differ only in case, the first remains.
func (s *Schema) overlay(record codec.Raw, settings []setting) (codec.Raw, error) {
	old, ok := parse(record)
	if !ok || old.Kind != codec.Map {
		return nil, fmt.Errorf("cache %s: the record is %s, which has no fields to set; set %s", s.Cache.Name, Excerpt(record), Val)
	}
	fields := fieldList{body: make([]byte, 0, len(record))}
	done := make([]bool, len(settings))
	for name, v := range old.entries() {
		switch at := slices.IndexFunc(settings, func(set setting) bool { return name.named(s.Columns[set.col].Source()) }); {
		case at < 0:
			fields.add(name.raw, v.raw)
		case !done[at]:
			fields.add(name.raw, settings[at].stored)
			done[at] = true
		}
	}
	for at, set := range settings {
		if !done[at] {
			fields.add(msgp.AppendString(nil, s.Columns[set.col].Source()), set.stored)
		}
	}
	return fields.record(), nil
}

// A fieldList is a record in the making.
type fieldList struct {
	count uint32
	body  []byte
}

// add takes an encoded name and value, and leaves out a field that has none.
func (l *fieldList) add(name, value []byte) {
	if value != nil {
		l.body = append(append(l.body, name...), value...)
		l.count++
	}
}

func (l *fieldList) record() codec.Raw {
	return append(msgp.AppendMapHeader(make([]byte, 0, msgp.MapHeaderSize+len(l.body)), l.count), l.body...)
}

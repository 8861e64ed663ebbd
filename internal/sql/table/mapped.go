package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/object"
)

// What Hazelcast calls the key and the value. Either may go before the name of a field, with a dot.
const (
	hazelcastKey = "__key"
	hazelcastVal = "this"
)

// Mapped returns a declared schema whose columns stand for the fields and key parts of a cache,
// under other names and types. What the cache itself declares NOT NULL or with a default stays so.
// The schema's Cache describes the table as the mapping shows it, and must not be stored.
func Mapped(info *cacheop.Info, fields []object.Field) (*Schema, error) {
	s, own := &Schema{Name: info.Name, Cache: *info, Mapped: true}, New(info, nil)
	for _, f := range fields {
		if err := s.addMapped(f, own); err != nil {
			return nil, err
		}
	}
	s.addLeftOut(own)
	s.Cache.Table = cacheop.Table{Columns: s.declaration(), Indexes: s.renamed(info.Table.Indexes)}
	return s, nil
}

// Foreign returns the schema of a table that is no cache. It has no key and one partition,
// and its only hidden column is [Partition].
func Foreign(name string, columns []column.Column) *Schema {
	s := &Schema{Name: name, Cache: cacheop.Info{Name: name, Namespace: cacheop.Namespace{Partitions: 1}}, Foreign: true}
	for _, c := range columns {
		s.add(c.Name, c.Type, false)
	}
	s.add(Partition, column.Type{Kind: column.Integer}, true)
	s.Cache.Table.Columns = s.declaration()
	return s
}

// CheckKey refuses a column whose type cannot be declared for a part of a key.
func CheckKey(c column.Column) error {
	if kind := c.Type.Kind; kind.Whole() || kind == column.Varchar || kind == column.UUID || kind == column.Date {
		return nil
	}
	return fmt.Errorf("column %s is a %s, but a key is made of integers, VARCHAR, UUID and DATE", c.Name, c.Type)
}

func (s *Schema) addMapped(f object.Field, own *Schema) (err error) {
	c := newColumn(f.Name, f.Type)
	if c.External, err = s.sourceNamed(cmp.Or(f.External, f.Name)); err != nil {
		return fmt.Errorf("column %s: %w", f.Name, err)
	}
	if reserved(c.Name) {
		if c.Name = fold(c.Name); !s.standsFor(c.External, c.Name) {
			return fmt.Errorf("every table has a hidden column %s; choose another name", c.Name)
		}
	}
	if other, ok := s.findSource(c.External); ok {
		return fmt.Errorf("the columns %s and %s both stand for %s", s.Columns[other].Name, c.Name, c.External)
	}
	if col, ok := own.Find(c.External); ok {
		c.NotNull, c.Default = own.Columns[col].NotNull, own.Columns[col].Default
	}
	if s.Columns = append(s.Columns, c); c.External == Key || s.partNamed(c.External) >= 0 {
		return CheckKey(f.Column)
	}
	return nil
}

// standsFor reports whether a source is that of a hidden column.
func (s *Schema) standsFor(source, hidden string) bool {
	own, err := s.sourceNamed(hidden)
	return err == nil && own == source
}

// sourceNamed returns the [Column.Source] that an external name means.
func (s *Schema) sourceNamed(external string) (string, error) {
	switch prefix, name, dotted := strings.Cut(external, "."); {
	case sameName(external, Key), sameName(external, hazelcastKey):
		return s.wholeKey()
	case sameName(external, Val), sameName(external, hazelcastVal):
		return Val, nil
	case dotted && sameName(prefix, hazelcastKey) && s.partNamed(name) < 0:
		return "", fmt.Errorf("the key of cache %s has no part %q", s.Cache.Name, name)
	case dotted && (sameName(prefix, hazelcastKey) || sameName(prefix, hazelcastVal)):
		external = name
	}
	if !Nameable(external) {
		return "", fmt.Errorf("%q cannot be mapped; name a field, a part of the key, %s or %s", shorten(external), Key, Val)
	}
	if part := s.partNamed(external); part >= 0 {
		return s.Cache.Key[part], nil
	}
	return external, nil
}

// wholeKey prefers the name of the key's only part, which records repeat as a field.
func (s *Schema) wholeKey() (string, error) {
	switch {
	case s.Parts() > 1:
		return "", fmt.Errorf("the key of cache %s has several parts; map each by its name: %s", s.Cache.Name, strings.Join(s.Cache.Key, ", "))
	case len(s.Cache.Key) == 1 && Nameable(s.Cache.Key[0]):
		return s.Cache.Key[0], nil
	}
	return Key, nil
}

func (s *Schema) findSource(source string) (col int, ok bool) {
	col = slices.IndexFunc(s.Columns, func(c Column) bool { return sameName(c.Source(), source) })
	return col, col >= 0
}

// addLeftOut adds, hidden, the cache's own columns that every table has or that a write needs.
func (s *Schema) addLeftOut(own *Schema) {
	for col, c := range own.Columns {
		_, taken := s.Find(c.Name)
		_, mapped := s.findSource(c.Name)
		switch role := own.role(col); {
		case taken, mapped && !reserved(c.Name), role == fieldRole && !c.NotNull && c.Default == "":
			continue
		case role == keyRole && s.Parts() == 1:
			if first, ok := s.Find(s.columnFor(0)); ok {
				c.Type = s.Columns[first].Type
			}
		}
		c.Hidden = true
		s.Columns = append(s.Columns, c)
	}
}

func (s *Schema) declaration() (columns []cacheop.Column) {
	for _, c := range s.Columns {
		columns = append(columns, c.Column)
	}
	return columns
}

// renamed returns the indexes whose first column the schema has, each up to the first that it lacks.
func (s *Schema) renamed(indexes []cacheop.Index) (kept []cacheop.Index) {
	for _, index := range indexes {
		var names []string
		for _, source := range index.Columns {
			col, ok := s.findSource(source)
			if !ok {
				break
			}
			names = append(names, s.Columns[col].Name)
		}
		if names != nil {
			kept = append(kept, cacheop.Index{Name: index.Name, Columns: names})
		}
	}
	return kept
}

// Package table says how the records of a cache are the rows of a table. It is pure.
//
//   - A value becomes a cell only if nothing is lost or guessed. Otherwise it is a [Misfit].
//   - A key column's value comes from the record's key, and only from its canonical text,
//     so equal cells of one type mean equal parts of keys.
//   - An inferred schema is a function of the present records, not of their order or their split.
//   - What [Schema.Create] stores reads back as the cells that it was given.
package table

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
)

// The columns that every table has.
const (
	Key        = "_key"
	Val        = "_val"
	Generation = "_generation"
	Expires    = "_expires" // in Unix milliseconds; 0 for never
	Partition  = "_partition"
	Entry      = "_entry"  // the key as stored
	Record     = "_record" // the value as stored
)

// A Column is one of a table's.
type Column struct {
	cacheop.Column
	Hidden   bool   `json:"hidden,omitempty"`   // from SELECT *
	External string `json:"external,omitempty"` // what a mapping's column stands for
}

// Source returns the name of the field, part of the key or hidden column that the column reads and writes.
func (c *Column) Source() string { return cmp.Or(c.External, c.Name) }

func newColumn(name string, t column.Type) Column {
	return Column{Column: cacheop.Column{Column: column.Column{Name: name, Type: t}}}
}

// A Schema is the columns of a cache. It never changes, and is safe for concurrent use.
type Schema struct {
	Name    string       `json:"name"` // by which SQL knows the table; the cache's, unless a mapping has another
	Cache   cacheop.Info `json:"cache"`
	Columns []Column     `json:"columns"`           // the visible ones first
	Empty   bool         `json:"empty,omitempty"`   // it was inferred from no records
	Wide    bool         `json:"wide,omitempty"`    // the records have too many fields for any to get a column
	Mapped  bool         `json:"mapped,omitempty"`  // see [Mapped]
	Foreign bool         `json:"foreign,omitempty"` // see [Foreign]
}

// New returns the schema that a cache declares, or else the one that the shape of its records implies.
func New(info *cacheop.Info, shape *Shape) *Schema {
	s := &Schema{Name: info.Name, Cache: *info}
	if s.Inferred() {
		s.infer(cmp.Or(shape, &Shape{}))
	} else {
		s.declare()
	}
	return s
}

func (s *Schema) declare() {
	for _, c := range s.Cache.Table.Columns {
		if Nameable(c.Name) {
			s.Columns = append(s.Columns, Column{Column: c})
		}
	}
	s.complete(func(int) column.Type { return varchar }, anyJSON)
}

var (
	varchar  = column.Type{Kind: column.Varchar}
	varchars = column.Type{Kind: column.List, Elem: new(varchar)}
)

// complete puts the key columns that are missing first, and the hidden columns last.
func (s *Schema) complete(partType func(part int) column.Type, val column.Type) {
	fieldless := len(s.Columns) == 0
	for part, name := range slices.Backward(s.Cache.Key) {
		if _, ok := s.Find(name); !ok && Nameable(name) && s.partNamed(name) == part {
			s.Columns = slices.Insert(s.Columns, 0, newColumn(name, partType(part)))
		}
	}
	key := varchars
	if s.Parts() == 1 {
		key = partType(0)
		if named := s.keyColumns(); len(named) == 1 {
			key = s.Columns[named[0]].Type
		}
	}
	unnamed := len(s.keyColumns()) < s.Parts()
	s.add(Key, key, !fieldless || !unnamed)
	s.add(Val, val, !fieldless)
	s.addMetadata()
}

func (s *Schema) addMetadata() {
	s.add(Generation, column.Type{Kind: column.BigInt}, true)
	s.add(Expires, column.Type{Kind: column.BigInt}, true)
	s.add(Partition, column.Type{Kind: column.Integer}, true)
	s.add(Entry, varchar, true)
	s.add(Record, column.Type{Kind: column.Blob}, true)
}

// add puts a column last among the visible ones, or among the hidden.
func (s *Schema) add(name string, t column.Type, hidden bool) {
	c := newColumn(name, t)
	c.Hidden = hidden
	at := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Hidden })
	if hidden || at < 0 {
		at = len(s.Columns)
	}
	s.Columns = slices.Insert(s.Columns, at, c)
}

// WithFields returns a schema that also has the named fields, as columns of kind [column.Other],
// whose cells are stored as they are. So are those of a named key column, if no record gave it a type.
// Columns may move: find them again.
func (s *Schema) WithFields(names []string) *Schema {
	wider := *s
	wider.Columns = slices.Clone(s.Columns)
	untyped := column.Type{Kind: column.Other, Name: "ANY"}
	for _, name := range names {
		switch col, ok := wider.Find(name); {
		case !Nameable(name):
		case !ok:
			wider.add(name, untyped, false)
		case s.Empty:
			wider.Columns[col].Type = untyped
		}
	}
	return &wider
}

// Inferred reports whether the columns come from the records, rather than from CREATE TABLE.
func (s *Schema) Inferred() bool { return len(s.Cache.Table.Columns) == 0 }

// Find returns the column with a name, ignoring the case of ASCII letters.
func (s *Schema) Find(name string) (index int, ok bool) {
	for i := range s.Columns {
		if sameName(s.Columns[i].Name, name) {
			return i, true
		}
	}
	return -1, false
}

// Pick returns the names and types of some columns.
func (s *Schema) Pick(columns []int) []column.Column {
	picked := make([]column.Column, len(columns))
	for i, at := range columns {
		picked[i] = s.Columns[at].Column.Column
	}
	return picked
}

// Parts returns how many the key has.
func (s *Schema) Parts() int { return max(1, len(s.Cache.Key)) }

// Part returns which part of the key a column is. [Key] is part 0 of a key that has no other.
func (s *Schema) Part(col int) (part int, ok bool) {
	name := s.Columns[col].Source()
	if s.Foreign || reserved(name) {
		return 0, name == Key && s.Parts() == 1 && !s.Foreign
	}
	part = s.partNamed(name)
	return max(part, 0), part >= 0
}

func (s *Schema) partNamed(name string) int {
	return slices.IndexFunc(s.Cache.Key, func(part string) bool { return sameName(part, name) })
}

// AffinityParts returns the parts of the key that pick the partition, in the order of their hashing.
func (s *Schema) AffinityParts() []int {
	if part := slices.Index(s.Cache.Key, s.Cache.Affinity); part >= 0 {
		return []int{part}
	}
	parts := make([]int, s.Parts())
	for i := range parts {
		parts[i] = i
	}
	return parts
}

// Fingerprint is the same for two schemas if their caches, key shapes and columns are.
func (s *Schema) Fingerprint() string {
	text := fmt.Appendf(nil, "%q %q %q %q %v", s.Cache.Name, s.Cache.ID, s.Cache.Key, s.Cache.Affinity, s.Cache.Replicated)
	for _, c := range s.Columns {
		text = fmt.Appendf(text, " %q %q %q %v %q %v", c.Name, c.Source(), c.Type, c.NotNull, c.Default, c.Hidden)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

// Package object is what SQL keeps in the catalog besides caches, and the rules for changing it. It is pure.
package object

import "github.com/grid/grid/internal/sql/column"

// A Catalog is stored as one document, so that what depends on what is checked atomically.
// Names are unique whatever their letter case. Mappings and views share theirs.
type Catalog struct {
	Version     uint64       `json:"version"` // rises with each change
	Mappings    []Mapping    `json:"mappings,omitempty"`
	Connections []Connection `json:"connections,omitempty"`
	Views       []View       `json:"views,omitempty"`
	Types       []Type       `json:"types,omitempty"`
}

// The types of mapping. The last two are those of connections too, where a stream's is [NATS].
const (
	Cache    = "cache"
	Dataset  = "dataset"
	File     = "file"
	Stream   = "stream"
	Postgres = "postgres"

	NATS = "nats"
)

// A Mapping is a table over something that has rows.
type Mapping struct {
	Name       string            `json:"name"`
	External   []string          `json:"external"` // the dotted parts of what it is over; by default its name
	Type       string            `json:"type"`
	Connection string            `json:"connection,omitempty"`
	Columns    []Field           `json:"columns,omitempty"` // only one over a cache may have none, and follows its records
	Options    map[string]string `json:"options,omitempty"` // by lower-case name
}

// A Field is a column of a mapping, or a field of a type.
type Field struct {
	column.Column
	External string   `json:"external"`       // its name in the source; by default its own
	Uses     []string `json:"uses,omitempty"` // the named types that its type was made from
}

// Columns returns the names and types of fields.
func Columns(fields []Field) []column.Column {
	columns := make([]column.Column, len(fields))
	for i, field := range fields {
		columns[i] = field.Column
	}
	return columns
}

// A Connection says how to reach another system.
type Connection struct {
	Name    string            `json:"name"`
	ID      string            `json:"id"` // new each time that it is created or replaced
	Type    string            `json:"type"`
	Shared  bool              `json:"shared"`
	Options map[string]string `json:"options,omitempty"` // by lower-case name; any of them may hold a secret
}

// A View is a query with a name.
type View struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns,omitempty"` // that rename the query's
	Query   string   `json:"query"`
	Uses    []string `json:"uses,omitempty"` // the mappings, views and caches that the query names
}

// A Type describes a nested record.
type Type struct {
	Name   string  `json:"name"`
	Fields []Field `json:"fields"`
}

// Package column has the types of SQL columns, and says how their values are written. It is pure.
//
// A row is a msgpack array of cells, and rows lie back to back. A cell is nil for NULL, or else:
//
//	BOOLEAN                       a boolean
//	integers                      an integer, or past 64 bits a codec.Decimal
//	FLOAT, DOUBLE                 a float of that width
//	DECIMAL                       a codec.Decimal with all of the scale's digits; with none, as integers
//	VARCHAR, JSON                 a string of valid UTF-8
//	BLOB                          binary data
//	TIMESTAMP and its kin         a time in UTC, or the string "infinity" or "-infinity"
//	DATE, TIME, INTERVAL, UUID    a string, as SQL prints it
//	LIST                          an array of cells
//	STRUCT                        a map with a cell for each field, in order
//
// A cell of any of these types goes into DuckDB and comes back unchanged.
package column

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a type without its details. Kinds are stored in the catalog.
type Kind string

// The kinds. Those of scalars are spelled as in SQL.
const (
	Boolean     Kind = "BOOLEAN"
	TinyInt     Kind = "TINYINT"
	SmallInt    Kind = "SMALLINT"
	Integer     Kind = "INTEGER"
	BigInt      Kind = "BIGINT"
	HugeInt     Kind = "HUGEINT"
	UTinyInt    Kind = "UTINYINT"
	USmallInt   Kind = "USMALLINT"
	UInteger    Kind = "UINTEGER"
	UBigInt     Kind = "UBIGINT"
	Float       Kind = "FLOAT"
	Double      Kind = "DOUBLE"
	Decimal     Kind = "DECIMAL"
	Varchar     Kind = "VARCHAR"
	JSON        Kind = "JSON"
	Blob        Kind = "BLOB"
	Date        Kind = "DATE"
	Time        Kind = "TIME"
	Timestamp   Kind = "TIMESTAMP"
	TimestampNS Kind = "TIMESTAMP_NS"
	TimestampTZ Kind = "TIMESTAMPTZ"
	Interval    Kind = "INTERVAL"
	UUID        Kind = "UUID"
	List        Kind = "LIST"
	Struct      Kind = "STRUCT"

	// Other is any further type that a query can give. Its cells are fit to show, and cannot go back.
	Other Kind = "OTHER"
)

// A Type is that of a column.
type Type struct {
	Kind   Kind     `json:"kind"`
	Width  int      `json:"width,omitempty"` // of a decimal
	Scale  int      `json:"scale,omitempty"`
	Elem   *Type    `json:"elem,omitempty"`
	Fields []Column `json:"fields,omitempty"`
	Name   string   `json:"name,omitempty"` // of another type
}

// A Column is a name with a type.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// String returns the type as SQL.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Width, t.Scale)
	case List:
		return t.Elem.String() + "[]"
	case Struct:
		return "STRUCT(" + Declare(t.Fields) + ")"
	case Other:
		return t.Name
	default:
		return string(t.Kind)
	}
}

// Declare returns columns as CREATE TABLE lists them.
func Declare(columns []Column) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = Quote(c.Name) + " " + c.Type.String()
	}
	return strings.Join(parts, ", ")
}

// Quote returns a name as an identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal returns text as a string constant.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Holds reports whether the type, or one within it, is of a kind.
func (t Type) Holds(kind Kind) bool {
	return t.Kind == kind || (t.Elem != nil && t.Elem.Holds(kind)) ||
		slices.ContainsFunc(t.Fields, func(f Column) bool { return f.Type.Holds(kind) })
}

// Whole reports whether the kind is one of the integers.
func (k Kind) Whole() bool {
	return k == Integer || k == UInteger || strings.HasSuffix(string(k), "INT")
}

// Numeric reports whether the kind's values are numbers.
func (k Kind) Numeric() bool { return k.Whole() || k == Float || k == Double || k == Decimal }

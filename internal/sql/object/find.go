package object

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/lex"
)

// The kinds of object, as messages call them.
const (
	KindMapping    = "mapping"
	KindConnection = "data connection"
	KindView       = "view"
	KindType       = "type"
)

// A label tells an object from all others.
type label struct{ kind, name string }

func (l label) String() string { return fmt.Sprintf("%s %q", l.kind, l.name) }

type labelled interface{ label() label }

func (m Mapping) label() label    { return label{KindMapping, m.Name} }
func (c Connection) label() label { return label{KindConnection, c.Name} }
func (v View) label() label       { return label{KindView, v.Name} }
func (t Type) label() label       { return label{KindType, t.Name} }

func find[T labelled](all []T, name string) (*T, bool) {
	for i := range all {
		if strings.EqualFold(all[i].label().name, name) {
			return &all[i], true
		}
	}
	return nil, false
}

// Mapping returns the one with a name, in any letter case. It must not be changed.
func (c *Catalog) Mapping(name string) (*Mapping, bool) { return find(c.Mappings, name) }

// Connection is like [Catalog.Mapping].
func (c *Catalog) Connection(name string) (*Connection, bool) { return find(c.Connections, name) }

// View is like [Catalog.Mapping].
func (c *Catalog) View(name string) (*View, bool) { return find(c.Views, name) }

// Type is like [Catalog.Mapping].
func (c *Catalog) Type(name string) (*Type, bool) { return find(c.Types, name) }

// Missing returns the error for an object that does not exist. Its code is [cacheop.NotFound].
func Missing(kind, name string) error {
	return cacheop.Failf(cacheop.NotFound, "there is no %s; SHOW %sS lists them", label{kind, name}, strings.ToUpper(kind))
}

// Expand puts a STRUCT in the place of each of the catalog's types that the text of a type names.
func (c *Catalog) Expand(sqlType string) (expanded string, uses []string) {
	expanded = lex.ReplaceTypes(sqlType, func(name string) (string, bool) {
		t, ok := c.Type(name)
		if !ok {
			return "", false
		}
		if !slices.Contains(uses, t.Name) {
			uses = append(uses, t.Name)
		}
		return t.structure().String(), true
	})
	return expanded, uses
}

func (t Type) structure() column.Type {
	return column.Type{Kind: column.Struct, Fields: Columns(t.Fields)}
}

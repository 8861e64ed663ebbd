package object

import (
	"cmp"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
)

// WithMapping returns a catalog that has a mapping, and leaves c as it is. The code is
// [cacheop.Exists] if the name is taken, and [cacheop.NotFound] if something that it names is missing.
func (c *Catalog) WithMapping(m Mapping, replace bool) (*Catalog, error) {
	next := *c
	next.Mappings = with(c.Mappings, m)
	return next.unless(taken(c.Views, m.Name, false), taken(c.Mappings, m.Name, replace), c.checkMapping(m))
}

// WithConnection is like [Catalog.WithMapping].
func (c *Catalog) WithConnection(conn Connection, replace bool) (*Catalog, error) {
	next := *c
	next.Connections = with(c.Connections, conn)
	var inUse error
	if old, ok := c.Connection(conn.Name); ok && old.Type != conn.Type {
		inUse = c.checkUnused(old.label(), "change its type")
	}
	return next.unless(taken(c.Connections, conn.Name, replace), inUse)
}

// WithView is like [Catalog.WithMapping].
func (c *Catalog) WithView(v View, replace bool) (*Catalog, error) {
	next := *c
	next.Views = with(c.Views, v)
	return next.unless(taken(c.Mappings, v.Name, false), taken(c.Views, v.Name, replace), next.checkView(v))
}

// WithType is like [Catalog.WithMapping].
func (c *Catalog) WithType(t Type, replace bool) (*Catalog, error) {
	next := *c
	next.Types = with(c.Types, t)
	return next.unless(taken(c.Types, t.Name, replace), c.checkFields(t.Fields), next.checkUnused(t.label(), "be replaced"))
}

// Without returns a catalog that lacks an object, and leaves c as it is. The code is
// [cacheop.NotFound] if there is no such object.
func (c *Catalog) Without(kind, name string) (*Catalog, error) {
	next, gone := *c, label{kind, name}
	next.Mappings, next.Connections = without(c.Mappings, gone), without(c.Connections, gone)
	next.Views, next.Types = without(c.Views, gone), without(c.Types, gone)
	if next.Len() == c.Len() {
		return nil, Missing(kind, name)
	}
	return next.unless(next.checkUnused(gone, "be dropped"))
}

// Len returns the number of objects.
func (c *Catalog) Len() int {
	return len(c.Mappings) + len(c.Connections) + len(c.Views) + len(c.Types)
}

// with returns a copy, in the order of names, in which some objects have the place of their namesakes.
func with[T labelled](all []T, added ...T) []T {
	all = slices.Clone(all)
	for _, o := range added {
		all = append(without(all, o.label()), o)
	}
	slices.SortFunc(all, func(a, b T) int { return strings.Compare(a.label().name, b.label().name) })
	return all
}

func without[T labelled](all []T, gone label) []T {
	return slices.DeleteFunc(slices.Clone(all), func(o T) bool {
		return o.label().kind == gone.kind && strings.EqualFold(o.label().name, gone.name)
	})
}

// unless returns c, or else the first of some objections to it.
func (c *Catalog) unless(objections ...error) (*Catalog, error) {
	if err := cmp.Or(objections...); err != nil {
		return nil, err
	}
	return c, nil
}

func taken[T labelled](all []T, name string, replace bool) error {
	if old, ok := find(all, name); ok && !replace {
		return cacheop.Failf(cacheop.Exists, "%s exists already", (*old).label())
	}
	return nil
}

func (c *Catalog) checkUnused(l label, toDo string) error {
	if users := c.usersOf(l); len(users) > 0 {
		return cacheop.Failf(cacheop.Invalid, "%s cannot %s while %s uses it", l, toDo, users[0])
	}
	return nil
}

func (c *Catalog) checkMapping(m Mapping) error {
	switch conn, ok := c.Connection(m.Connection); {
	case m.Connection == "":
	case !ok:
		return Missing(KindConnection, m.Connection)
	case conn.MappingType() != m.Type:
		return cacheop.Failf(cacheop.Invalid, "%s is of type %s, and cannot use %s of type %s", m.label(), m.Type, conn.label(), conn.Type)
	}
	return c.checkFields(m.Columns)
}

// MappingType returns the type of the mappings that can use the connection.
func (c Connection) MappingType() string {
	if c.Type == NATS {
		return Stream
	}
	return c.Type
}

func (c *Catalog) checkFields(fields []Field) error {
	for _, f := range fields {
		for _, name := range f.Uses {
			if _, ok := c.Type(name); !ok {
				return Missing(KindType, name)
			}
		}
	}
	return nil
}

// checkView takes a view that c has.
func (c *Catalog) checkView(v View) error {
	own, _ := c.View(v.Name)
	if names := c.cycle(own); names != nil {
		return cacheop.Failf(cacheop.Invalid, "%s would read itself: %s", v.label(), strings.Join(names, " reads "))
	}
	return nil
}

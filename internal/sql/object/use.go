package object

import (
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
)

// UserOf returns a mapping over a cache or a view that names it, as in `view "adults"`.
func (c *Catalog) UserOf(table string) (user string, ok bool) {
	if users := c.usersOfCache(table); len(users) > 0 {
		return users[0].String(), true
	}
	return "", false
}

// Readers returns the names of the mappings and views that read a cache, however indirectly.
func (c *Catalog) Readers(table string) (names []string) {
	for next := c.usersOfCache(table); len(next) > 0; next = next[1:] {
		if !slices.Contains(names, next[0].name) {
			names, next = append(names, next[0].name), append(next, c.usersOf(next[0])...)
		}
	}
	return names
}

func (c *Catalog) usersOfCache(table string) []label {
	same := func(name string) bool { return strings.EqualFold(shortest(name), shortest(table)) }
	return append(
		those(c.Mappings, func(m Mapping) bool { return m.Type == Cache && same(strings.Join(m.External, ".")) }),
		those(c.Views, func(v View) bool { return slices.ContainsFunc(v.Uses, same) })...)
}

func shortest(cache string) string {
	return strings.TrimPrefix(strings.ToLower(cache), cacheop.DefaultNamespace+".")
}

// usersOf returns the objects that name one.
func (c *Catalog) usersOf(used label) []label {
	same := func(name string) bool { return strings.EqualFold(name, used.name) }
	uses := func(f Field) bool { return slices.ContainsFunc(f.Uses, same) }
	switch used.kind {
	case KindConnection:
		return those(c.Mappings, func(m Mapping) bool { return same(m.Connection) })
	case KindType:
		return append(
			those(c.Mappings, func(m Mapping) bool { return slices.ContainsFunc(m.Columns, uses) }),
			those(c.Types, func(t Type) bool { return slices.ContainsFunc(t.Fields, uses) })...)
	}
	return those(c.Views, func(v View) bool { return slices.ContainsFunc(v.Uses, same) })
}

func those[T labelled](all []T, keep func(T) bool) (labels []label) {
	for _, o := range all {
		if keep(o) {
			labels = append(labels, o.label())
		}
	}
	return labels
}

// cycle returns the names of views that lead from one back to itself, with it at both ends, or nil.
func (c *Catalog) cycle(start *View) []string {
	seen := map[*View]bool{}
	var from func(v *View) []string
	from = func(v *View) []string {
		for _, name := range v.Uses {
			next, ok := c.View(name)
			if next == start {
				return []string{v.Name, start.Name}
			}
			if !ok || seen[next] {
				continue
			}
			seen[next] = true
			if rest := from(next); rest != nil {
				return append([]string{v.Name}, rest...)
			}
		}
		return nil
	}
	return from(start)
}

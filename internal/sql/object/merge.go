package object

import (
	"reflect"
	"slices"
)

// Merge returns a catalog that also has the objects of another, in the place of their namesakes,
// and leaves c as it is. It names those of c's objects that it has replaced by different ones.
func (c *Catalog) Merge(other *Catalog) (merged *Catalog, replaced []string, err error) {
	next := *c
	for _, m := range other.Mappings {
		next.Views = without(next.Views, label{KindView, m.Name})
	}
	for _, v := range other.Views {
		next.Mappings = without(next.Mappings, label{KindMapping, v.Name})
	}
	next.Mappings, next.Connections = with(next.Mappings, other.Mappings...), with(next.Connections, other.Connections...)
	next.Views, next.Types = with(next.Views, other.Views...), with(next.Types, other.Types...)

	var objections []error
	for _, m := range next.Mappings {
		objections = append(objections, next.checkMapping(m))
	}
	for _, v := range next.Views {
		objections = append(objections, next.checkView(v))
	}
	merged, err = next.unless(objections...)
	return merged, slices.Concat(
		lost(c.Mappings, next.Mappings), lost(c.Connections, next.Connections), lost(c.Views, next.Views), lost(c.Types, next.Types),
	), err
}

func lost[T labelled](before, after []T) (labels []string) {
	for _, old := range before {
		if now, _ := find(after, old.label().name); !reflect.DeepEqual(now, &old) {
			labels = append(labels, old.label().String())
		}
	}
	return labels
}

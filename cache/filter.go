package cache

import (
	"cmp"
	"fmt"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/fieldop"
)

// A Filter is a condition on a record, tested where the record is stored.
// The zero value matches every record.
//
// A path is a field's name, or names joined by dots to reach into maps and structs, such as
// "address.city". The empty path is the record itself. Numbers compare by value whatever their
// type, and times by instant. [Lt], [Le], [Gt] and [Ge] are false for a field that is missing
// or of another kind than the value.
type Filter struct {
	filter fieldop.Filter
	err    error
}

// Eq matches records whose field equals value. A missing field equals nil.
func Eq(path string, value any) Filter { return comparing(fieldop.Eq, path, value) }

// Ne matches the records that [Eq] does not, including those that lack the field.
func Ne(path string, value any) Filter { return comparing(fieldop.Ne, path, value) }

// Lt matches records whose field is less than value.
func Lt(path string, value any) Filter { return comparing(fieldop.Lt, path, value) }

// Le matches records whose field is at most value.
func Le(path string, value any) Filter { return comparing(fieldop.Le, path, value) }

// Gt matches records whose field is greater than value.
func Gt(path string, value any) Filter { return comparing(fieldop.Gt, path, value) }

// Ge matches records whose field is at least value.
func Ge(path string, value any) Filter { return comparing(fieldop.Ge, path, value) }

// In matches records whose field equals one of values.
func In[T any](path string, values ...T) Filter {
	list := make([]any, len(values)) // a []T could be encoded as nil or as bytes
	for i, value := range values {
		list[i] = value
	}
	return comparing(fieldop.In, path, list)
}

// Exists matches records that have the field, with a value other than nil.
func Exists(path string) Filter {
	return Filter{filter: fieldop.Filter{Test: fieldop.Exists, Path: path}}
}

// And matches the records that all of filters match.
func And(filters ...Filter) Filter { return combining(fieldop.AllOf, filters) }

// Or matches the records that at least one of filters matches.
func Or(filters ...Filter) Filter { return combining(fieldop.AnyOf, filters) }

// Not matches the records that filter does not.
func Not(filter Filter) Filter { return combining(fieldop.NoneOf, []Filter{filter}) }

func comparing(test fieldop.Test, path string, value any) Filter {
	raw, err := codec.Marshal(value)
	if err != nil {
		return Filter{err: fmt.Errorf("the filter on %q: %w", path, err)}
	}
	return Filter{filter: fieldop.Filter{Test: test, Path: path, Value: raw}}
}

func combining(test fieldop.Test, filters []Filter) Filter {
	all := Filter{filter: fieldop.Filter{Test: test}}
	for _, f := range filters {
		all.filter.Filters = append(all.filter.Filters, f.filter)
		all.err = cmp.Or(all.err, f.err)
	}
	return all
}

package fieldop

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/grid/grid/internal/codec"
)

// A Filter is a condition on a record. The zero value matches every record.
type Filter struct {
	Test    Test      `json:"test,omitempty"`
	Path    string    `json:"path,omitempty"`    // field names joined by dots; empty for the record itself
	Value   codec.Raw `json:"value,omitempty"`   // what the field is compared with; for In, a list
	Filters []Filter  `json:"filters,omitempty"` // of AllOf, AnyOf and NoneOf
}

// A Test is the kind of condition that a [Filter] states.
type Test string

// The tests. A missing field equals nil, and is neither less nor greater than anything.
const (
	Eq     Test = "="
	Ne     Test = "!="
	Lt     Test = "<"
	Le     Test = "<="
	Gt     Test = ">"
	Ge     Test = ">="
	In     Test = "in"
	Exists Test = "exists"
	AllOf  Test = "all"
	AnyOf  Test = "any"
	NoneOf Test = "none"
)

// And returns the filter that matches a record if all of filters do.
func And(filters ...Filter) Filter {
	filters = slices.DeleteFunc(slices.Clone(filters), func(f Filter) bool { return f.Empty() })
	switch len(filters) {
	case 0:
		return Filter{}
	case 1:
		return filters[0]
	}
	return Filter{Test: AllOf, Filters: filters}
}

// Empty reports whether f states no condition.
func (f *Filter) Empty() bool {
	return f.Test == "" && f.Path == "" && len(f.Value) == 0 && len(f.Filters) == 0
}

// Validate reports what is wrong with a filter that came from elsewhere.
func (f *Filter) Validate() error {
	switch f.Test {
	case AllOf, AnyOf, NoneOf:
		if f.Path != "" || len(f.Value) > 0 {
			return fmt.Errorf("the filter %q takes only other filters", f.Test)
		}
		for i := range f.Filters {
			if err := f.Filters[i].Validate(); err != nil {
				return err
			}
		}
	case Eq, Ne, Lt, Le, Gt, Ge, In, Exists:
		if err := f.checkOperand(); err != nil {
			return fmt.Errorf("the filter %q on %q: %w", f.Test, f.Path, err)
		}
	default:
		if !f.Empty() {
			return fmt.Errorf("a filter has the unknown test %q", f.Test)
		}
	}
	return nil
}

func (f *Filter) checkOperand() error {
	switch t, _ := head(f.Value); {
	case len(f.Filters) > 0:
		return errors.New("it takes no other filters")
	case f.Test == Exists && len(f.Value) > 0:
		return errors.New("it takes no value")
	case f.Test == Exists:
		return nil
	case len(f.Value) == 0:
		return errors.New("it needs a value")
	case f.Test == In && t.Kind != codec.List:
		return mismatch("the value", t, "a list")
	}
	return check(f.Value)
}

// Match reports whether record meets the condition. It reads only as far as the fields that it
// needs, and takes those that it cannot read for missing. It does not allocate, except to compare
// two maps of one size above 16.
func (f *Filter) Match(record []byte) bool {
	switch f.Test {
	case "":
		return true
	case AllOf:
		return !f.some(record, false)
	case AnyOf:
		return f.some(record, true)
	case NoneOf:
		return !f.some(record, true)
	}
	field := record
	if f.Path != "" {
		field = follow(record, f.Path)
	}
	return f.holds(field)
}

// some reports whether any of f's filters gives the verdict.
func (f *Filter) some(record []byte, verdict bool) bool {
	for i := range f.Filters {
		if f.Filters[i].Match(record) == verdict {
			return true
		}
	}
	return false
}

func (f *Filter) holds(v value) bool {
	var field term
	field.read(v)
	switch f.Test {
	case Exists:
		return field.class != nilClass
	case In:
		return field.among(f.Value)
	}
	order, related := field.relate(f.Value)
	ordered := related && field.ordered()
	switch f.Test {
	case Eq:
		return related && order == 0
	case Ne:
		return !related || order != 0
	case Lt:
		return ordered && order < 0
	case Le:
		return ordered && order <= 0
	case Gt:
		return ordered && order > 0
	case Ge:
		return ordered && order >= 0
	}
	return false
}

// ordered is false for nil and NaN. They have a rank, but nobody means them by "less than 5".
func (t *term) ordered() bool {
	return t.class != nilClass && (!isFloat(&t.Token) || !math.IsNaN(t.Float()))
}

func (t *term) among(list value) bool {
	_, rest := head(list)
	for len(rest) > 0 {
		var choice value
		choice, rest = cut(rest)
		if order, related := t.relate(choice); related && order == 0 {
			return true
		}
	}
	return false
}

// relate compares a field with an operand, and reports whether they are of kinds that compare.
func (t *term) relate(operand value) (order int, related bool) {
	var u term
	u.read(operand)
	if t.class == u.class {
		return t.compare(&u), true
	}
	if t.class == timeClass && u.class == stringClass && len(u.Data) == len(time.DateOnly) {
		if midnight, err := time.Parse(time.DateOnly, string(u.Data)); err == nil {
			return t.instant.Compare(midnight), true
		}
	}
	// Text that happens to be a time is still text to other text.
	return bytes.Compare(t.Data, u.Data), t.Kind == codec.String && u.Kind == codec.String
}

// follow returns the bytes from the value at path onwards, or nil if there is none.
// A name may itself hold dots, as the header of a CSV file often does.
func follow(src []byte, path string) []byte {
	var t codec.Token
	src, err := t.Read(src)
	if err != nil || t.Kind != codec.Map {
		return nil
	}
	for range t.Len() {
		key, rest := head(src)
		if key.Kind == codec.List || key.Kind == codec.Map {
			_, rest = cut(src)
		}
		if n := len(key.Data); key.Kind == codec.String && n <= len(path) && string(key.Data) == path[:n] {
			if n == len(path) {
				return rest
			}
			if path[n] == '.' {
				if found := follow(rest, path[n+1:]); found != nil {
					return found
				}
			}
		}
		_, src = cut(rest)
	}
	return nil
}

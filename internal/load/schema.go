package load

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/record"
)

// A schema is the fields of all the CSV files of a load.
type schema struct {
	opts   Options
	fields []*field
	folded map[string]*field
}

// A field is the columns of one name, at most one from each file. They share a spelling and a type.
type field struct {
	name    string
	columns []*column
}

func newSchema(opts Options) *schema { return &schema{opts: opts, folded: map[string]*field{}} }

// camelCase matches a name whose capitals are all that sets its words apart.
var camelCase = regexp.MustCompile(`^[^\s_-]*\p{Ll}\p{Lu}[^\s_-]*$`)

// fieldName returns the name for a column's field, which does not depend on how its header was typed.
func fieldName(header string) string {
	if camelCase.MatchString(header) {
		return header
	}
	return strings.ToLower(strings.Join(strings.Fields(header), "_"))
}

// addTable adds the columns of a file, or returns the fault in its header.
func (s *schema) addTable(span *block.Span) (*table, error) {
	t := &table{header: span.Layout.Columns}
	for i, described := range t.header {
		f := s.field(record.ColumnName(described, i))
		if first := t.row.index(f.name); first >= 0 {
			return nil, fmt.Errorf("columns %d (%q) and %d (%q) would both be the field %q; rename one of them",
				first+1, t.header[first].Name, i+1, described.Name, f.name)
		}
		c := newColumn(f, span.Source, described, s.opts.Input)
		if c.key = names(s.opts.Key, f.name); names(s.opts.Text, f.name) {
			c.keepAsText()
		}
		f.columns, t.columns, t.row = append(f.columns, c), append(t.columns, c), append(t.row, member{name: f.name})
	}
	return t, nil
}

func (s *schema) field(header string) *field {
	folded := record.Fold(header)
	if s.folded[folded] == nil {
		s.folded[folded] = &field{name: fieldName(header)}
		s.fields = append(s.fields, s.folded[folded])
	}
	return s.folded[folded]
}

// settle gives each field its type, once all rows have been surveyed.
func (s *schema) settle(notice func(string)) error {
	var all []string
	for _, f := range s.fields {
		all = append(all, f.name)
	}
	for _, name := range s.opts.Text {
		if len(all) > 0 && !names(all, name) {
			return fmt.Errorf("--text names %q, but the columns are %s", name, record.List(all))
		}
	}
	for _, f := range s.fields {
		if err := f.settle(); err != nil {
			return err
		}
		if why := f.whyText(); why != "" {
			notice(fmt.Sprintf("column %q is loaded as text because of %s", f.name, why))
		}
	}
	return nil
}

// settle leaves each column the readings of the narrowest type that fits them all.
func (f *field) settle() error {
	common := anyReading
	for _, c := range f.columns {
		common &= c.fits
	}
	if f.narrowest() != 0 { // in text, nothing is in doubt
		for _, c := range f.columns {
			if c.borrow(common) {
				return c.doubt
			}
		}
	}
	chosen := f.narrowest()
	for _, c := range f.columns {
		c.fits &= chosen
	}
	return nil
}

func (f *field) narrowest() readings {
	for _, t := range types {
		if !slices.ContainsFunc(f.columns, func(c *column) bool { return c.fits&t == 0 }) {
			return t
		}
	}
	return 0
}

// whyText explains a settled field that is text although most of its cells seemed not to be.
func (f *field) whyText() string {
	seen, typed, misfit := 0, 0, ""
	for _, c := range f.columns {
		seen, typed, misfit = seen+c.seen, typed+c.typed, cmp.Or(misfit, c.misfit)
	}
	if f.narrowest() != 0 || 2*typed <= seen {
		return ""
	}
	return cmp.Or(misfit, "no other type fitting all its cells")
}

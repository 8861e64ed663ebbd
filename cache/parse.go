package cache

import "github.com/grid/grid/internal/fieldop"

// ParseOps reads operations in the JSON form that gridctl cache operate takes.
func ParseOps(text []byte) ([]Op, error) {
	parsed, err := fieldop.ParseOps(text)
	ops := make([]Op, len(parsed))
	for i, op := range parsed {
		ops[i].op = op
	}
	return ops, err
}

// ParseFilter reads a comparison such as salary>=1000, as gridctl cache scan --where takes it.
func ParseFilter(text string) (Filter, error) {
	filter, err := fieldop.ParseFilter(text)
	return Filter{filter: filter}, err
}

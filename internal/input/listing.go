package input

// A Listing is [Expand] for one pattern at a time.
type Listing struct{ listing }

// Add returns the sources that a pattern stands for and no earlier one has.
func (l *Listing) Add(pattern string) ([]string, error) {
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	before := len(l.names)
	err := l.addPattern(pattern)
	return l.names[before:], err
}

package statement

import (
	"strconv"
	"strings"

	"github.com/grid/grid/internal/sql/lex"
)

// Parameters returns the names of a statement's parameters, each once, in the order in which they
// first occur: "1" for $1 or the first ?, and "name" for $name. Case tells no two apart.
func Parameters(text string) []string {
	var names []string
	var count counter
	seen := map[string]bool{}
	for t := range lex.Tokens(text) {
		if t.Kind != lex.Parameter {
			continue
		}
		name := count.name(t)
		if folded := strings.ToLower(name); !seen[folded] {
			names, seen[folded] = append(names, name), true
		}
	}
	return names
}

// A counter is the highest number that a parameter has had so far. A bare ? takes the next.
type counter int

func (c *counter) name(parameter lex.Token) string {
	name := parameter.Text[1:]
	number, err := strconv.Atoi(name)
	if name == "" {
		number = int(*c) + 1
	} else if err != nil {
		return name
	}
	*c = max(*c, counter(number))
	return strconv.Itoa(number)
}

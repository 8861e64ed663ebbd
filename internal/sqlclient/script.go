package sqlclient

import (
	"iter"
	"strings"

	"github.com/grid/grid/internal/sql/lex"
)

// A Statement is one of a script's, from its first token to its last.
type Statement struct {
	Text  string
	Line  int  // on which it begins, from 1
	Ended bool // by a semicolon
}

// Split yields the statements of a script, and no empty ones.
func Split(script string) iter.Seq[Statement] {
	return func(yield func(Statement) bool) {
		line, counted := 1, 0
		start, end := 0, 0
		cut := func(ended bool) bool {
			if start == end {
				return true
			}
			line, counted = line+strings.Count(script[counted:start], "\n"), start
			return yield(Statement{script[start:end], line, ended})
		}
		for t := range lex.Tokens(script) {
			switch {
			case t.Is(";"):
				if !cut(true) {
					return
				}
				start = end
			case start == end:
				start, end = t.At, t.End()
			default:
				end = t.End()
			}
		}
		cut(false)
	}
}

// Parameters returns the parameters of a statement as they are written, such as ? and $name.
func Parameters(statement string) (all []string) {
	for t := range lex.Tokens(statement) {
		if t.Kind == lex.Parameter {
			all = append(all, t.Text)
		}
	}
	return all
}

package sql

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sql/statement"
)

// maxRemembered is the size of the longest statement that is worth remembering.
const maxRemembered = 32 << 10

// A prepared statement has been taken apart.
type prepared struct {
	statement.Statement
	parameters []string
}

func (s *Service) prepare(text string) (*prepared, error) {
	if p, ok := s.statements.Get(text); ok {
		return p, nil
	}
	if len(text) > limit.Statement {
		return nil, fmt.Errorf("a statement of %d bytes is past the limit of %d MiB", len(text), limit.Statement>>20)
	}
	parsed, err := statement.Parse(text)
	if _, change := parsed.(*statement.Change); !ownSyntax(text) && (err != nil || (change && len(text) <= maxRemembered)) {
		err = s.checkSyntax(text, err)
	}
	if err != nil {
		return nil, err
	}
	p := &prepared{parsed, statement.Parameters(text)}
	if len(text) <= maxRemembered {
		s.statements.Add(text, p)
	}
	return p, nil
}

// ownSyntax reports whether a statement may be one that DuckDB lacks.
func ownSyntax(text string) bool {
	seen := 0
	for token := range lex.Tokens(text) {
		if seen++; seen > 5 {
			break
		}
		if slices.ContainsFunc([]string{"MAPPING", "CONNECTION", "JOB", "SNAPSHOT", "TYPE", "SHOW"}, token.Is) {
			return true
		}
	}
	return lex.Verb(text) == "SINK" || lex.Secret(text)
}

// checkSyntax prefers DuckDB's complaint, if it has one with a place, to Grid's own.
func (s *Service) checkSyntax(text string, own error) error {
	e, err := s.engines.get()
	if err != nil {
		return err
	}
	_, err = e.Parse(text)
	if syntax, ok := errors.AsType[*duck.Error](err); ok && syntax.Position >= 0 {
		return &statement.Error{Message: syntax.Message, Position: syntax.Position}
	}
	return own
}

// bind matches arguments to parameters, and leaves none of either over.
func bind(parameters []string, args []cacheop.Arg) (duck.Args, error) {
	bound, position := make(duck.Args, len(args)), 0
	for _, arg := range args {
		name := arg.Name
		if name == "" {
			position++
			name = strconv.Itoa(position)
		} else if i := slices.IndexFunc(parameters, func(p string) bool { return strings.EqualFold(p, name) }); i >= 0 {
			name = parameters[i]
		}
		if bound[name] != nil {
			return nil, fmt.Errorf("the parameter $%s has two arguments", name)
		}
		bound[name] = arg.Value
	}
	for _, name := range parameters {
		if bound[name] == nil {
			return nil, fmt.Errorf("the parameter $%s has no argument", name)
		}
	}
	if len(bound) == len(parameters) {
		return bound, nil
	}
	for _, name := range parameters {
		delete(bound, name)
	}
	return nil, fmt.Errorf("the statement has no parameter for the argument $%s", slices.Min(slices.Collect(maps.Keys(bound))))
}

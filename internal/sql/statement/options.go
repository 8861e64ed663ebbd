package statement

import (
	"strings"

	"github.com/grid/grid/internal/sql/lex"
)

// options takes an OPTIONS clause, if one comes next. It leaves the parser hushed, because a stray
// quote or parenthesis puts a part of a value after what seems to be the clause's end.
func (p *parser) options() map[string]string {
	if !p.accept("OPTIONS") {
		return nil
	}
	p.hushed = true
	options := map[string]string{}
	if p.accept("(", ")") {
		return options
	}
	p.each(func() {
		at, name := p.peek(0), strings.ToLower(p.word())
		if _, seen := options[name]; seen {
			p.failAt(at, "this option is given twice")
		}
		p.expect("=")
		options[name] = p.optionValue()
	})
	return options
}

func (p *parser) optionValue() string {
	t := p.peek(0)
	switch {
	case t.Kind == lex.String && t.Text[0] == '\'', t.Kind == lex.Number:
		p.next++
		return t.Unquoted()
	case t.Is("TRUE"), t.Is("FALSE"):
		p.next++
		return strings.ToLower(t.Text)
	}
	p.missing("a value in single quotes")
	return ""
}

package statement

import (
	"strings"

	"github.com/grid/grid/internal/sql/lex"
)

// An Expr is the text of an expression that gives one value for each row.
type Expr string

// Default stands for a column's default.
const Default Expr = "DEFAULT"

// clauseWords end an expression or a list of tables. Among them are all that would go on a SELECT,
// so that what is moved into one cannot bring a clause along.
var clauseWords = []string{
	"SELECT", "FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "OFFSET", "FETCH", "FOR",
	"UNION", "EXCEPT", "INTERSECT", "INTO", "RETURNING", "WHEN", "THEN",
}

func (p *parser) atClause() bool {
	switch {
	case p.at("FROM") && p.peek(-1).Is("DISTINCT"), p.at("GROUP") && p.peek(-1).Is("WITHIN"):
		return false
	default:
		return p.atAny(clauseWords...) || p.at("USING", "SAMPLE")
	}
}

// atLabel reports whether the next word is a name even if it looks like a keyword.
func (p *parser) atLabel() bool { return p.peek(0).Kind == lex.Word && isAny(p.peek(-1), ".", "AS") }

// until takes the text up to where stop holds outside of all brackets, or to a bracket that closes
// around it. There must be some.
func (p *parser) until(what string, stop func() bool) string {
	start := p.next
	for !p.done() && !p.atAny(")", "]", "}") && (p.atLabel() || !stop()) {
		p.skip()
	}
	if p.next == start {
		p.missing(what)
	}
	return p.since(start)
}

// skip steps over a token, or over a bracket or a CASE with all that is in it.
func (p *parser) skip() {
	first := p.peek(0)
	var open []string // what closes each
	for !p.done() {
		if closer := p.closer(); closer != "" {
			open = append(open, closer)
		} else if len(open) > 0 && p.at(open[len(open)-1]) && !p.atLabel() {
			open = open[:len(open)-1]
		}
		if p.next++; len(open) == 0 {
			return
		}
	}
	p.failAt(first, "this %s is never closed", first.Text)
}

func (p *parser) closer() string {
	switch {
	case p.at("("):
		return ")"
	case p.at("["):
		return "]"
	case p.at("{"):
		return "}"
	case p.at("CASE") && !p.atLabel():
		return "END"
	default:
		return ""
	}
}

func (p *parser) expression() Expr {
	start := p.next
	text := p.until("an expression", func() bool { return p.at(",") || p.atClause() })
	p.refuseSets(start)
	return Expr(text)
}

// value takes what a column is set to.
func (p *parser) value() Expr {
	e := p.expression()
	if strings.EqualFold(string(e), string(Default)) {
		return Default
	}
	return e
}

// refuseSets refuses, from an earlier token on, what the list of a SELECT allows and a change does
// not: whatever looks at other rows, or gives several rows or columns. Subqueries are free to.
func (p *parser) refuseSets(start int) {
	end := p.next
	for p.next = start; p.next < end && !p.done(); {
		switch call := p.peek(1).Is("("); {
		case p.at("(") && isAny(p.peek(1), queryVerbs...):
			p.skip()
			continue
		case p.at(")", "OVER") && p.next+2 < end:
			p.failAt(p.peek(1), "a window function is not allowed here; put it in a subquery")
		case call && p.atAny("UNNEST", "UNLIST", "GENERATE_SUBSCRIPTS", "REGEXP_SPLIT_TO_TABLE"):
			p.fail("%s is not allowed here; put it in a subquery", strings.ToUpper(p.peek(0).Text))
		}
		p.next++
	}
	p.next = end
}

// Mentions reports whether SQL text has a name, other than to qualify another.
func Mentions(text, name string) bool {
	found := false
	for t := range lex.Tokens(text) {
		if found && !t.Is(".") {
			break
		}
		found = t.IsName() && strings.EqualFold(t.Unquoted(), name)
	}
	return found
}

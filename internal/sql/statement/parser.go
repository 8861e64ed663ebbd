package statement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/sql/lex"
)

// A parser is a cursor over a statement's tokens. Its first failure is kept, and leaves it at the
// end, so that callers need not check.
type parser struct {
	text    string
	tokens  []lex.Token
	numbers map[int]string // of the parameters written with ?, by their offset
	next    int
	err     *Error
	hushed  bool // what comes next may be an option's value
}

func newParser(text string) *parser {
	p := &parser{text: text, tokens: make([]lex.Token, 0, 32), numbers: map[int]string{}}
	var count counter
	ended := false
	for t := range lex.Tokens(text) {
		switch {
		case t.Is(";"):
			ended = len(p.tokens) > 0
			continue
		case ended:
			p.failAt(t, "send one statement at a time")
			return p
		case t.Kind == lex.Unclosed:
			p.failAt(t, "this quote or comment is never closed")
			return p
		case t.Kind == lex.Parameter:
			if name := count.name(t); t.Text[0] == '?' {
				p.numbers[t.At] = "$" + name
			}
		}
		p.tokens = append(p.tokens, t)
	}
	return p
}

func (p *parser) done() bool { return p.err != nil || p.next >= len(p.tokens) }

// peek returns the token at a distance from the next. Past either end, that is an empty symbol.
func (p *parser) peek(distance int) lex.Token {
	if i := p.next + distance; p.err == nil && 0 <= i && i < len(p.tokens) {
		return p.tokens[i]
	}
	return lex.Token{Kind: lex.Symbol, At: len(p.text)}
}

// at reports whether these words come next.
func (p *parser) at(words ...string) bool {
	for i, word := range words {
		if !p.peek(i).Is(word) {
			return false
		}
	}
	return true
}

func (p *parser) atAny(words ...string) bool { return isAny(p.peek(0), words...) }

func isAny(t lex.Token, words ...string) bool { return slices.ContainsFunc(words, t.Is) }

// accept steps over these words if they come next.
func (p *parser) accept(words ...string) bool {
	found := p.at(words...)
	if found {
		p.next += len(words)
	}
	return found
}

func (p *parser) expect(words ...string) {
	if !p.accept(words...) {
		p.missing(strings.Join(words, " "))
	}
}

func (p *parser) missing(what string) { p.fail("expected %s, but found %s", what, p.found()) }

func (p *parser) found() string {
	switch {
	case p.done():
		return "the end"
	case p.secretive():
		return "something else"
	}
	return fmt.Sprintf("%.40q", p.peek(0).Text)
}

// keyword returns the next token as a message names a statement by it.
func (p *parser) keyword() string {
	if p.secretive() {
		return "..."
	}
	return fmt.Sprintf("%.40s", strings.ToUpper(p.peek(0).Text))
}

// secretive reports whether a message must not quote the next token.
func (p *parser) secretive() bool { return p.hushed || lex.Secret(p.text) }

func (p *parser) fail(format string, args ...any) { p.failAt(p.peek(0), format, args...) }

func (p *parser) failAt(t lex.Token, format string, args ...any) {
	if p.err == nil {
		p.err = &Error{fmt.Sprintf(format, args...), t.At}
	}
}

func (p *parser) name() string {
	t := p.peek(0)
	if !t.IsName() {
		p.missing("a name")
		return ""
	}
	p.next++
	return t.Unquoted()
}

func (p *parser) table() Name {
	n := Name{Table: p.name()}
	if p.accept(".") {
		n = Name{n.Table, p.name()}
	}
	if p.at(".") {
		p.fail("a table is named CACHE or NAMESPACE.CACHE")
	}
	return n
}

// each reads items between parentheses. As everywhere in DuckDB, a comma may follow the last.
func (p *parser) each(item func()) {
	p.expect("(")
	for item(); p.accept(",") && !p.at(")"); {
		item()
	}
	p.expect(")")
}

func list[T any](p *parser, item func() T) (items []T) {
	p.each(func() { items = append(items, item()) })
	return items
}

// since returns the text from an earlier token up to the next, with its parameters numbered.
func (p *parser) since(start int) string {
	if p.err != nil || start == p.next {
		return ""
	}
	var numbered strings.Builder
	from, end := p.tokens[start].At, p.peek(-1).End()
	for i, t := range p.tokens[start:p.next] {
		if t.Kind != lex.Parameter || t.Text[0] != '?' {
			continue
		}
		numbered.WriteString(p.text[from:t.At])
		if i > 0 && runTogether(p.tokens[start+i-1], t) {
			numbered.WriteByte(' ')
		}
		numbered.WriteString(p.numbers[t.At])
		if from = t.End(); from < end && runTogether(p.tokens[start+i+1], t) {
			numbered.WriteByte(' ')
		}
	}
	return numbered.String() + p.text[from:end]
}

// runTogether reports whether a ? needs a space towards its neighbour once it is written as $1.
func runTogether(neighbour, parameter lex.Token) bool {
	return neighbour.Kind != lex.Symbol && (neighbour.End() == parameter.At || parameter.End() == neighbour.At)
}

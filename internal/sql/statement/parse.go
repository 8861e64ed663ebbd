package statement

import (
	"strings"

	"github.com/grid/grid/internal/sql/lex"
)

// Parse takes one statement apart. Its error is an [*Error].
func Parse(text string) (Statement, error) {
	p := newParser(text)
	s := p.statement()
	if !p.done() {
		p.fail("%s is not supported here", p.found())
	}
	if p.err != nil {
		return nil, p.err
	}
	return s, nil
}

func (p *parser) statement() Statement {
	switch {
	case p.done():
		p.fail("there is no statement")
	case p.atChange(), p.at("WITH") && p.changeFollows():
		return p.change()
	case p.atQuery(), p.atAny("SUMMARIZE"):
		return p.query()
	case p.accept("EXPLAIN"):
		return p.explain()
	case p.atAny("SHOW", "DESCRIBE", "DESC"):
		return p.show()
	case p.accept("CREATE"):
		return p.create()
	case p.accept("DROP"):
		return p.drop()
	case p.accept("TRUNCATE"):
		p.accept("TABLE")
		return &Truncate{p.table()}
	default:
		verb := strings.ToUpper(p.peek(0).Text)
		p.fail("%.40s is not supported: %s", verb, reason(verb))
	}
	return nil
}

func reason(verb string) string {
	switch verb {
	case "SET", "RESET", "PRAGMA":
		return "SQL cannot change a node's settings"
	case "COPY", "EXPORT", "IMPORT":
		return "SQL cannot read or write a node's files; use gridctl cache load or gridctl cache scan"
	case "ATTACH", "DETACH", "USE", "CONNECT", "DISCONNECT":
		return "the caches are the only database; name a table as NAMESPACE.CACHE"
	case "INSTALL", "LOAD", "FORCE":
		return "SQL cannot load extensions"
	case "CALL":
		return "there are no procedures; use SELECT * FROM for a table function"
	case "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT":
		return "each statement commits by itself; for a transaction use cache.Transact"
	case "ALTER", "COMMENT":
		return "a table's declaration is fixed; create another and fill it with INSERT ... SELECT"
	case "PREPARE", "EXECUTE", "DEALLOCATE":
		return "there are no sessions; send the statement with its arguments"
	case "VACUUM", "ANALYZE", "ANALYSE", "CHECKPOINT":
		return "caches need no upkeep"
	default:
		return "use SELECT, INSERT, UPDATE, DELETE, MERGE, CREATE, DROP, TRUNCATE, SHOW, DESCRIBE or EXPLAIN"
	}
}

var queryVerbs = []string{"SELECT", "FROM", "VALUES", "TABLE", "WITH", "PIVOT", "PIVOT_WIDER", "UNPIVOT", "PIVOT_LONGER"}

func (p *parser) atQuery() bool  { return p.at("(") || p.atAny(queryVerbs...) }
func (p *parser) atChange() bool { return p.atAny("INSERT", "UPDATE", "DELETE", "MERGE") }

func (p *parser) changeFollows() bool { return lex.Writes(p.text[p.peek(0).At:]) }

// query takes all that is left.
func (p *parser) query() *Select {
	start, end := p.peek(0).At, p.tokens[len(p.tokens)-1].End()
	p.next = len(p.tokens)
	return &Select{blanked(p.text[:start]) + p.text[start:end]}
}

// blanked returns white space of the same size and lines.
func blanked(text string) string {
	blanks := []byte(text)
	for i, c := range blanks {
		if c != '\n' {
			blanks[i] = ' '
		}
	}
	return string(blanks)
}

func (p *parser) explain() *Explain {
	e := &Explain{Analyze: p.accept("ANALYZE") || p.accept("ANALYSE") || p.accept("(", "ANALYZE", ")")}
	switch {
	case p.at("(") && !p.peek(1).Is("(") && !isAny(p.peek(1), queryVerbs...):
		p.fail("EXPLAIN takes no option but ANALYZE")
	case p.atChange(), p.atQuery(), p.at("SUMMARIZE"):
		e.Of = p.statement()
	default:
		p.fail("EXPLAIN is for SELECT, INSERT, UPDATE, DELETE and MERGE")
	}
	return e
}

func (p *parser) show() Statement {
	verb, listing := p.next, p.at("SHOW")
	p.next++
	switch {
	case listing && (p.accept("NAMESPACES") || p.accept("SCHEMAS")):
		return &Show{"NAMESPACES"}
	case listing && (p.accept("TABLES") || p.accept("ALL", "TABLES")):
		return &Show{"TABLES"}
	case listing && p.accept("INDEXES"):
		return &Show{"INDEXES"}
	case p.accept("TABLE"), !listing && !p.atQuery():
		return &Describe{p.table()}
	case p.atQuery():
		p.next = verb
		return p.query()
	}
	p.fail("SHOW lists NAMESPACES, TABLES or INDEXES; for a table's columns use DESCRIBE")
	return nil
}

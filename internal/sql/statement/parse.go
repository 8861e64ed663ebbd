package statement

import (
	"strings"

	"github.com/grid/grid/internal/sql/lex"
)

// Parse takes one statement apart. Its error is an [*Error].
func Parse(text string) (Statement, error) {
	p := newParser(text)
	s := p.statement()
	switch {
	case p.done():
	case p.secretive():
		p.missing("the end")
	default:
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
	case p.accept("ALTER", "JOB"):
		return p.alterJob()
	case p.accept("DROP"):
		return p.drop()
	case p.accept("TRUNCATE"):
		p.accept("TABLE")
		return &Truncate{p.table()}
	default:
		verb := p.keyword()
		p.fail("%s is not supported: %s", verb, reason(verb))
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
		return "use SELECT, INSERT, SINK, UPDATE, DELETE, MERGE, CREATE, ALTER JOB, DROP, TRUNCATE, SHOW, DESCRIBE or EXPLAIN"
	}
}

var queryVerbs = []string{"SELECT", "FROM", "VALUES", "TABLE", "WITH", "PIVOT", "PIVOT_WIDER", "UNPIVOT", "PIVOT_LONGER"}

func (p *parser) atQuery() bool  { return p.at("(") || p.atAny(queryVerbs...) }
func (p *parser) atChange() bool { return p.atAny("INSERT", "SINK", "UPDATE", "DELETE", "MERGE") }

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
		p.fail("EXPLAIN is for SELECT, INSERT, SINK, UPDATE, DELETE and MERGE")
	}
	return e
}

// listings has what SHOW lists, by the words that ask for it.
var listings = map[string]string{
	"NAMESPACES": "NAMESPACES", "SCHEMAS": "NAMESPACES", "TABLES": "TABLES", "ALL TABLES": "TABLES", "INDEXES": "INDEXES",
	"MAPPINGS": "MAPPINGS", "EXTERNAL MAPPINGS": "MAPPINGS", "VIEWS": "VIEWS", "TYPES": "TYPES",
	"JOBS": "JOBS", "SNAPSHOTS": "SNAPSHOTS", "DATA CONNECTIONS": "DATA CONNECTIONS",
}

func (p *parser) show() Statement {
	for words, what := range listings {
		if p.accept(strings.Fields("SHOW " + words)...) {
			return &Show{What: what}
		}
	}
	if p.accept("SHOW", "RESOURCES") {
		p.expect("FOR")
		return &Show{What: "RESOURCES", For: p.objectName()}
	}
	verb, listing := p.next, p.at("SHOW")
	switch p.next++; {
	case p.accept("TABLE"), !listing && !p.atQuery():
		return &Describe{p.table()}
	case p.atQuery():
		p.next = verb
		return p.query()
	}
	p.fail("SHOW lists NAMESPACES, TABLES, INDEXES, MAPPINGS, VIEWS, TYPES, JOBS, SNAPSHOTS, DATA CONNECTIONS " +
		"or RESOURCES FOR a connection; for a table's columns use DESCRIBE")
	return nil
}

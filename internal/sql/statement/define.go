package statement

import (
	"strings"

	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sql/object"
)

func (p *parser) create() Statement {
	first, replace := p.peek(0), p.accept("OR", "REPLACE")
	switch {
	case p.accept("MAPPING"), p.accept("EXTERNAL", "MAPPING"):
		return p.createMapping(replace)
	case p.accept("DATA", "CONNECTION"):
		return p.createConnection(replace)
	case p.accept("VIEW"):
		return p.createView(replace)
	case p.accept("TYPE"):
		return p.createType(replace)
	case p.accept("SNAPSHOT"):
		return p.createSnapshot(replace)
	case replace && p.atAny("TABLE", "INDEX", "JOB"):
		p.failAt(first, "CREATE OR REPLACE %s is not supported; use DROP ... IF EXISTS, and then CREATE", p.keyword())
	case p.accept("TABLE"):
		return p.createTable()
	case p.accept("INDEX"):
		return p.createIndex()
	case p.accept("JOB"):
		return p.createJob()
	case p.atAny("TEMP", "TEMPORARY", "LOCAL"):
		p.fail("temporary tables are not supported, as there are no sessions; use WITH, or create a table and drop it")
	case p.at("UNIQUE"):
		p.fail("a UNIQUE index is not supported: only the primary key is unique across partitions")
	default:
		p.refuseObject("CREATE")
	}
	return nil
}

func (p *parser) refuseObject(verb string) {
	if p.atAny("SCHEMA", "NAMESPACE") {
		p.fail("%s %s is not supported; use gridctl namespace", verb, p.keyword())
	}
	p.fail("%s %s is not supported: use TABLE, INDEX, MAPPING, DATA CONNECTION, VIEW, TYPE, JOB or SNAPSHOT", verb, p.keyword())
}

func (p *parser) createTable() *CreateTable {
	c := &CreateTable{IfNotExists: p.accept("IF", "NOT", "EXISTS"), Table: p.table()}
	if start := p.next; p.at("(") {
		p.skip()
		c.Body = p.since(start)
	}
	if p.accept("WITH") {
		seen := map[string]bool{}
		p.each(func() { p.option(c, seen) })
	}
	if p.at("AS") {
		p.fail("CREATE TABLE ... AS is not supported; declare the columns and a PRIMARY KEY, and then use INSERT ... SELECT")
	} else if c.Body == "" {
		p.missing("the table's columns")
	}
	return c
}

func (p *parser) option(c *CreateTable, seen map[string]bool) {
	at, name := p.peek(0), strings.ToLower(p.word())
	switch {
	case seen[name]:
		p.failAt(at, "the option %s is given twice", name)
	case name == "affinity_key":
		p.expect("=")
		c.AffinityKey = p.word()
	case name == "replicated":
		c.Replicated = !p.accept("=") || p.boolean()
	default:
		p.failAt(at, "a table has no option %.40q; there are affinity_key and replicated", name)
	}
	seen[name] = true
}

// word takes a name, which may be written as a string.
func (p *parser) word() string {
	if t := p.peek(0); t.Kind == lex.String && t.Text[0] == '\'' && t.Text != "''" {
		p.next++
		return t.Unquoted()
	}
	return p.name()
}

func (p *parser) boolean() bool {
	at := p.peek(0)
	if at.Kind != lex.Number {
		if word := strings.ToLower(p.word()); word == "true" || word == "false" {
			return word == "true"
		}
	}
	p.failAt(at, "expected true or false")
	return false
}

func (p *parser) createIndex() *CreateIndex {
	c := &CreateIndex{IfNotExists: p.accept("IF", "NOT", "EXISTS")}
	if p.at("ON") {
		p.fail("an index needs a name")
	}
	c.Name = p.name()
	p.expect("ON")
	if c.Table = p.table(); p.at("USING") {
		p.fail("there is one kind of index; leave out USING")
	}
	c.Columns = list(p, p.indexColumn)
	return c
}

func (p *parser) indexColumn() string {
	if !p.peek(0).IsName() || !isAny(p.peek(1), ",", ")", "ASC", "DESC") {
		p.fail("an index is on plain columns, not on expressions")
	}
	name := p.name()
	if p.atAny("ASC", "DESC") {
		p.next++ // an index serves both directions
	}
	return name
}

func (p *parser) drop() (s Statement) {
	switch {
	case p.accept("TABLE"):
		s = &DropTable{IfExists: p.accept("IF", "EXISTS"), Table: p.table()}
	case p.accept("INDEX"):
		s = &DropIndex{IfExists: p.accept("IF", "EXISTS"), Name: p.name()}
	case p.accept("MAPPING"), p.accept("EXTERNAL", "MAPPING"):
		s = p.dropObject(object.KindMapping)
	case p.accept("DATA", "CONNECTION"):
		s = p.dropObject(object.KindConnection)
	case p.accept("VIEW"):
		s = p.dropObject(object.KindView)
	case p.accept("TYPE"):
		s = p.dropObject(object.KindType)
	case p.accept("JOB"):
		s = p.dropJob()
	case p.accept("SNAPSHOT"):
		s = &DropSnapshot{IfExists: p.accept("IF", "EXISTS"), Name: p.objectName()}
	default:
		p.refuseObject("DROP")
	}
	if p.at(",") {
		p.fail("drop one at a time")
	} else if p.atAny("CASCADE", "RESTRICT") {
		p.next++ // what is in use is refused either way, with the name of its user
	}
	return s
}

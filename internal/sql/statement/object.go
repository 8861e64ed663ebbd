package statement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sql/object"
)

// hazelcastTypes has the other spellings of the types of mappings and connections.
var hazelcastTypes = map[string]string{"imap": object.Cache, "jdbc": object.Postgres, "postgresql": object.Postgres}

func (p *parser) createMapping(replace bool) *CreateMapping {
	c := &CreateMapping{Replace: replace, IfNotExists: p.ifNotExists(replace), Name: p.objectName()}
	if c.External = p.externalName(); p.at("(") {
		c.Columns = p.fields(p.mappedColumn)
	}
	for {
		switch {
		case c.Connection == "" && p.accept("DATA", "CONNECTION"):
			c.Connection = p.objectName()
		case c.Type == "" && p.atAny("TYPE", "CONNECTOR"):
			c.Type = p.connectorType()
		case c.Type == "" && c.Connection == "":
			p.missing("TYPE or DATA CONNECTION")
			return c
		default:
			c.Options = p.options()
			return c
		}
	}
}

func (p *parser) createConnection(replace bool) *CreateConnection {
	c := &CreateConnection{Replace: replace, IfNotExists: p.ifNotExists(replace), Name: p.objectName(), Type: p.connectorType()}
	if c.Shared = !p.accept("NOT", "SHARED"); c.Shared {
		p.accept("SHARED")
	}
	c.Options = p.options()
	return c
}

func (p *parser) createView(replace bool) *CreateView {
	c := &CreateView{Replace: replace, IfNotExists: p.ifNotExists(replace), Name: p.objectName()}
	if p.at("(") {
		c.Columns = list(p, p.distinctNames())
	}
	if p.expect("AS"); !p.atQuery() || p.changeFollows() {
		p.missing("a query")
		return c
	}
	p.refuseParameters("view")
	c.Query = p.query().Text
	return c
}

func (p *parser) createType(replace bool) *CreateType {
	c := &CreateType{Replace: replace, IfNotExists: p.ifNotExists(replace), Name: p.objectName()}
	if p.at("AS") {
		p.fail("a type is a list of fields, as in CREATE TYPE point (x DOUBLE, y DOUBLE)")
	}
	c.Fields = p.fields(p.field)
	return c
}

func (p *parser) dropObject(kind string) *Drop {
	return &Drop{Kind: kind, IfExists: p.accept("IF", "EXISTS"), Name: p.objectName()}
}

func (p *parser) ifNotExists(replace bool) bool {
	if replace && p.at("IF", "NOT", "EXISTS") {
		p.fail("use either OR REPLACE or IF NOT EXISTS")
	}
	return p.accept("IF", "NOT", "EXISTS")
}

func (p *parser) objectName() string {
	name := p.name()
	if p.at(".") {
		p.fail("only a table's name has a namespace")
	}
	return name
}

func (p *parser) connectorType() string {
	p.accept("CONNECTOR")
	p.expect("TYPE")
	name := strings.ToLower(p.word())
	return cmp.Or(hazelcastTypes[name], name)
}

// distinctNames returns a reader of names that refuses one which it has read before.
func (p *parser) distinctNames() func() string {
	var seen []string
	return func() string {
		at, name := p.peek(0), p.name()
		if slices.Contains(seen, strings.ToLower(name)) {
			p.failAt(at, "the name %.40q is given twice", name)
		}
		seen = append(seen, strings.ToLower(name))
		return name
	}
}

func (p *parser) fields(rest func(name string) Field) []Field {
	name := p.distinctNames()
	return list(p, func() Field { return rest(name()) })
}

func (p *parser) field(name string) Field {
	return Field{Name: name, Position: p.peek(0).At, Type: p.until("a type", func() bool {
		if p.atAny("NOT", "NULL", "DEFAULT", "PRIMARY", "KEY") {
			p.fail("a column of a mapping or a type has no constraint or default")
		}
		return p.at(",") || p.at("EXTERNAL", "NAME")
	})}
}

func (p *parser) mappedColumn(name string) Field {
	f := p.field(name)
	f.External = strings.Join(p.externalName(), ".")
	return f
}

func (p *parser) externalName() (parts []string) {
	for more := p.accept("EXTERNAL", "NAME"); more; more = p.accept(".") {
		parts = append(parts, p.word())
	}
	return parts
}

func (p *parser) refuseParameters(noun string) {
	if i := slices.IndexFunc(p.tokens, func(t lex.Token) bool { return t.Kind == lex.Parameter }); i >= 0 {
		p.failAt(p.tokens[i], "a %s cannot have parameters; write the value", noun)
	}
}

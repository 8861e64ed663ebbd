package statement

// A Match says which sides of a MERGE have a row.
type Match string

// The matches.
const (
	Matched    Match = "MATCHED"
	SourceOnly Match = "NOT MATCHED"
	TargetOnly Match = "NOT MATCHED BY SOURCE"
)

// A Branch is a WHEN of a MERGE. A row takes the first that it meets the conditions of.
type Branch struct {
	When Match
	Action
}

// unnamed is what DuckDB calls a subquery without an alias.
const unnamed = "unnamed_subquery"

func (p *parser) merge(c *Change) {
	c.Verb = Merge
	p.target(c)
	p.expect("USING")
	p.mergeSource(c)
	start := p.next
	if p.accept("USING") {
		list(p, p.name)
	} else if p.condition("ON") == "" {
		p.fail("the source of a MERGE is one table or subquery, followed by ON or USING; put a join in a subquery")
	}
	c.Join = p.since(start)
	closed := map[Match]bool{}
	for p.at("WHEN") || (c.Branches == nil && p.err == nil) {
		first, b := p.peek(0), p.branch()
		if closed[b.When] {
			p.failAt(first, "no row can reach this branch: an earlier WHEN %s has no condition", b.When)
		}
		c.Branches, closed[b.When] = append(c.Branches, b), b.Where == ""
	}
}

func (p *parser) mergeSource(c *Change) {
	start, name := p.next, unnamed
	if !p.at("(") {
		name = p.table().Table
	}
	if p.at("(") {
		p.skip()
	}
	if c.SourceAlias = p.alias(name); p.at("(") {
		list(p, p.name)
	}
	c.Source = p.since(start)
}

func (p *parser) branch() Branch {
	var b Branch
	switch p.expect("WHEN"); {
	case p.accept("MATCHED"):
		b.When = Matched
	case p.accept("NOT", "MATCHED", "BY", "SOURCE"):
		b.When = TargetOnly
	case p.accept("NOT", "MATCHED", "BY", "TARGET"), p.accept("NOT", "MATCHED"):
		b.When = SourceOnly
	default:
		p.missing("MATCHED or NOT MATCHED")
	}
	where := p.condition("AND")
	p.expect("THEN")
	first := p.peek(0)
	if b.Action = p.action(); !b.possible() {
		p.failAt(first, "this %s is not possible WHEN %s", b.Verb, b.When)
	}
	b.Where = where
	return b
}

func (b *Branch) possible() bool {
	switch b.Verb {
	case Insert:
		return b.When == SourceOnly
	case Update:
		return b.When == Matched || (b.When == TargetOnly && b.Rows != nil)
	case Delete:
		return b.When != SourceOnly
	default:
		return true
	}
}

func (p *parser) action() Action {
	switch {
	case p.accept("UPDATE", "SET", "*"):
		return Action{Verb: Update}
	case p.accept("UPDATE", "SET"):
		return p.assignments()
	case p.accept("UPDATE"):
		return Action{Verb: Update, ByName: p.byName()}
	case p.accept("DELETE"):
		return Action{Verb: Delete}
	case p.accept("INSERT"):
		return p.insertAction()
	case p.accept("DO", "NOTHING"):
		return Action{Verb: Nothing}
	case !p.accept("ERROR"):
		p.missing("UPDATE, DELETE, INSERT, DO NOTHING or ERROR")
	case !p.done() && !p.atClause():
		return Action{Verb: Fail, Message: p.expression()}
	}
	return Action{Verb: Fail}
}

func (p *parser) insertAction() Action {
	a := Action{Verb: Insert}
	switch {
	case p.accept("DEFAULT", "VALUES"):
		a.Rows = [][]Expr{{}}
	case p.atAny("(", "VALUES"):
		if p.at("(") {
			a.Columns = list(p, p.column)
		}
		p.expect("VALUES")
		a.Rows = [][]Expr{list(p, p.value)}
	default:
		a.ByName = p.byName()
		p.accept("*")
	}
	return a
}

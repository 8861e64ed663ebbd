package statement

import "strings"

// A Verb says what is done to a table, or to one of its rows.
type Verb string

// The verbs. Merge is only a statement's, and the last two are only an [Action]'s.
const (
	Insert  Verb = "INSERT"
	Update  Verb = "UPDATE"
	Delete  Verb = "DELETE"
	Merge   Verb = "MERGE"
	Nothing Verb = "DO NOTHING"
	Fail    Verb = "ERROR"
)

// A Change is an INSERT, SINK, UPDATE, DELETE or MERGE. In the text of its clauses every ? has become
// $1, $2 and so on, so that they can be moved and repeated.
type Change struct {
	Action

	With      string // the leading WITH, with that word
	Table     Name
	Alias     string // by default the table's own name
	Source    string // INSERT's query, if it has no Rows; UPDATE's FROM; DELETE's or MERGE's USING
	Returning string

	// Sink makes an INSERT replace whole records. Of two rows with one key, the last wins.
	Sink bool

	// Of an INSERT that says what to do if a key exists.
	OnConflict *Action
	ConflictOn []string // the columns that it names for that, if any

	// Of a MERGE.
	SourceAlias string
	Join        string // ON or USING, with that word
	Branches    []Branch
}

// An Action is what a statement, or a part of it, does to rows.
type Action struct {
	Verb    Verb
	Where   Expr     // to which of them; empty for all
	Columns []string // none: the table's, by position, or if ByName those that the source has
	ByName  bool
	Rows    [][]Expr // the values, in one row except for an INSERT statement; none: they are the source's
	Message Expr     // for Fail; may be empty
}

// AllDefaults reports whether the action is INSERT DEFAULT VALUES.
func (a *Action) AllDefaults() bool { return len(a.Rows) == 1 && len(a.Rows[0]) == 0 }

// Expressions returns the text of all of the action's, to look for names in.
func (a *Action) Expressions() string {
	all := []string{string(a.Where), string(a.Message)}
	for _, row := range a.Rows {
		for _, e := range row {
			all = append(all, string(e))
		}
	}
	return strings.Join(all, ", ")
}

func (p *parser) change() *Change {
	c := &Change{}
	if p.at("WITH") {
		c.With = p.until("WITH", func() bool { return p.peek(-1).Is(")") && p.atChange() })
	}
	switch {
	case p.accept("INSERT"):
		p.insert(c)
	case p.accept("SINK"):
		c.Sink = true
		p.insert(c)
	case p.accept("UPDATE"):
		p.target(c)
		p.expect("SET")
		c.Action = p.assignments()
		c.Source, c.Where = p.tables("FROM"), p.condition("WHERE")
	case p.accept("DELETE", "FROM"):
		p.target(c)
		c.Verb, c.Source, c.Where = Delete, p.tables("USING"), p.condition("WHERE")
	case p.accept("MERGE", "INTO"):
		p.merge(c)
	default:
		p.missing("INSERT INTO, SINK INTO, UPDATE, DELETE FROM or MERGE INTO")
	}
	if p.accept("RETURNING") {
		c.Returning = p.returning()
	}
	return c
}

func (p *parser) target(c *Change) {
	c.Table = p.table()
	c.Alias = p.alias(c.Table.Table)
}

func (p *parser) alias(otherwise string) string {
	if p.accept("AS") || (p.peek(0).IsName() && !p.atClause() && !p.atAny("SET", "USING", "ON", "JOIN")) {
		return p.name()
	}
	return otherwise
}

func (p *parser) tables(keyword string) string {
	if !p.accept(keyword) {
		return ""
	}
	return p.until("a table", p.atClause)
}

func (p *parser) condition(keyword string) Expr {
	if !p.accept(keyword) {
		return ""
	}
	return p.expression()
}

func (p *parser) assignments() Action {
	var columns []string
	var values []Expr
	for more := true; more; more = p.accept(",") && !p.done() && !p.atClause() {
		if p.at("(") {
			columns, values = append(columns, list(p, p.column)...), append(values, p.assignedRow()...)
		} else {
			columns = append(columns, p.column())
			p.expect("=")
			values = append(values, p.value())
		}
		if len(columns) != len(values) {
			p.failAt(p.peek(-1), "SET needs as many values as columns")
		}
	}
	return Action{Verb: Update, Columns: columns, Rows: [][]Expr{values}}
}

func (p *parser) assignedRow() []Expr {
	p.expect("=")
	if p.accept("ROW"); !p.at("(") || isAny(p.peek(1), queryVerbs...) {
		p.fail("several columns are set from a list of values, as in (a, b) = (1, 2); for a query use FROM")
	}
	return list(p, p.value)
}

func (p *parser) column() string {
	name := p.name()
	if p.atAny(".", "[") {
		p.fail("only a whole column can be set, by its bare name")
	}
	return name
}

func (p *parser) returning() string {
	if p.atAny("DISTINCT", "ALL") {
		p.missing("an expression")
	}
	start := p.next
	text := p.until("an expression", p.atClause)
	p.refuseSets(start)
	return text
}

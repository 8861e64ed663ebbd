package statement

import (
	"slices"
	"strings"
)

// Plain takes apart an INSERT, INSERT OR REPLACE or SINK that has no clause but its query or its
// VALUES. The query runs by itself.
func (c *Change) Plain() (columns []string, query string, overwrite, ok bool) {
	replace := c.OnConflict != nil && c.OnConflict.Verb == Update && c.OnConflict.Rows == nil
	defaults := c.AllDefaults() || slices.ContainsFunc(c.Rows, func(row []Expr) bool { return slices.Contains(row, Default) })
	if c.Verb != Insert || (c.OnConflict != nil && !replace) || c.Returning != "" || c.ByName || defaults {
		return nil, "", false, false
	}
	if query = c.Source; c.Rows != nil {
		query = valuesOf(c.Rows)
	}
	if c.With != "" {
		query = c.With + " SELECT * FROM (" + query + ")" // it may have a WITH of its own
	}
	return c.Columns, query, replace || c.Sink, true
}

func valuesOf(rows [][]Expr) string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		values := make([]string, len(row))
		for j, value := range row {
			values[j] = string(value)
		}
		texts[i] = "(" + strings.Join(values, ", ") + ")"
	}
	return "VALUES " + strings.Join(texts, ", ")
}

func (p *parser) insert(c *Change) {
	if c.Sink && p.at("OR") {
		p.missing("INTO")
	}
	if p.accept("OR", "REPLACE") {
		c.OnConflict = &Action{Verb: Update}
	} else if p.accept("OR", "IGNORE") {
		c.OnConflict = &Action{Verb: Nothing}
	}
	p.expect("INTO")
	c.Verb, c.Table = Insert, p.table()
	if c.Alias = c.Table.Table; p.accept("AS") {
		c.Alias = p.name()
	}
	if c.ByName = p.byName(); p.atColumns() {
		c.Columns = list(p, p.column)
	}
	first := p.peek(0)
	if p.inserted(c); c.ByName && (c.Columns != nil || c.Rows != nil) {
		p.failAt(first, "INSERT BY NAME takes a SELECT, and no list of columns")
	}
	if p.atConflict() {
		p.onConflict(c)
	}
}

func (p *parser) byName() bool { return !p.accept("BY", "POSITION") && p.accept("BY", "NAME") }

// atColumns tells a list of columns from a query in parentheses.
func (p *parser) atColumns() bool {
	return p.at("(") && p.peek(1).IsName() && isAny(p.peek(2), ",", ")")
}

func (p *parser) inserted(c *Change) {
	if c.Columns == nil && p.accept("DEFAULT", "VALUES") {
		c.Rows = [][]Expr{{}}
		return
	}
	start := p.next
	if p.accept("VALUES") {
		if c.Rows = p.rows(); p.done() || p.atInsertClause() {
			return
		}
		c.Rows, p.next = nil, start // they only begin a query
	}
	if !p.atQuery() {
		p.missing("VALUES or a query")
	}
	c.Source = p.until("a query", p.atInsertClause)
}

func (p *parser) rows() (rows [][]Expr) {
	for more := true; more; more = p.accept(",") && p.at("(") {
		first := p.peek(0)
		if rows = append(rows, list(p, p.value)); len(rows[len(rows)-1]) != len(rows[0]) {
			p.failAt(first, "the rows of VALUES must all have the same length")
		}
	}
	return rows
}

func (p *parser) atInsertClause() bool { return p.at("RETURNING") || p.atConflict() }

// atConflict is not misled by a join on a column of that name.
func (p *parser) atConflict() bool {
	return p.at("ON", "CONFLICT") && isAny(p.peek(2), "(", "DO", "ON")
}

func (p *parser) onConflict(c *Change) {
	if c.Sink {
		p.fail("SINK replaces what it finds; for ON CONFLICT use INSERT")
	} else if c.OnConflict != nil {
		p.fail("use either OR REPLACE, OR IGNORE or ON CONFLICT")
	}
	if p.expect("ON", "CONFLICT"); p.at("(") {
		c.ConflictOn = list(p, p.column)
	}
	switch {
	case p.accept("DO", "NOTHING"):
		c.OnConflict = &Action{Verb: Nothing}
	case p.accept("DO", "UPDATE", "SET"):
		update := p.assignments()
		update.Where = p.condition("WHERE")
		c.OnConflict = &update
	default:
		p.fail("a conflict is on the primary key alone; go on with DO NOTHING or DO UPDATE SET")
	}
}

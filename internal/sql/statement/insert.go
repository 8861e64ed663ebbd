package statement

func (p *parser) insert(c *Change) {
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
	return p.at("(") && isName(p.peek(1)) && isAny(p.peek(2), ",", ")")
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
	if c.OnConflict != nil {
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

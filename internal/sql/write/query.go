package write

import (
	"fmt"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// tableName has a cache's namespace, so that no name in the statement's WITH can capture it.
func (p *plan) tableName() string {
	cache := &p.target.Cache
	if p.target.Mapped || p.target.Name != cache.Name {
		return column.Quote(cacheop.DefaultNamespace) + "." + column.Quote(p.target.Name)
	}
	return column.Quote(cache.Namespace.Name) + "." + column.Quote(strings.TrimPrefix(cache.Name, cache.Namespace.Name+"."))
}

// query returns the SELECT of the statement's changes to a table. Each row has
//
//	INSERT    the values
//	UPDATE    the entry, the generation, the record, the values
//	DELETE    the entry, the generation, and for RETURNING the record
//	MERGE     the branch, the entry, the generation, the record, the values of every branch
func (p *plan) query(tableName string) string {
	c, target := p.change, tableName+" AS "+p.alias
	switch {
	case c.Verb == statement.Merge:
		return p.with(p.mergeQuery(target))
	case c.Verb == statement.Insert:
		return p.with(p.insertQuery(&p.steps[0]))
	case c.Source != "":
		target += ", " + c.Source
	}
	return p.with(p.rowQuery(&p.steps[0], target))
}

func (p *plan) with(query string) string { return strings.TrimLeft(p.change.With+" "+query, " ") }

// rowQuery is a plain SELECT with the user's own WHERE, which the planner can make the most of.
func (p *plan) rowQuery(s *step, from string) string {
	list := []string{p.own(table.Entry), p.own(table.Generation)}
	if p.needsRecord(s) {
		list = append(list, p.own(table.Record))
	}
	query := selectFrom(append(list, p.values(s, 0)...), from)
	if s.where != "" {
		query += " WHERE (" + string(s.where) + ")"
	}
	return query
}

func (p *plan) needsRecord(s *step) bool {
	return s.verb == statement.Update || (s.verb == statement.Delete && p.change.Returning != "")
}

func (p *plan) insertQuery(s *step) string {
	if p.change.AllDefaults() && len(s.columns) == 0 {
		return "SELECT NULL" // only to show: a row without values is known without a query
	}
	if p.change.Rows != nil {
		rows := make([]string, len(s.rows))
		for i := range rows {
			rows[i] = "(" + strings.Join(p.values(s, i), ", ") + ")"
		}
		return "SELECT * FROM (VALUES " + strings.Join(rows, ", ") + ")"
	}
	if s.named == 0 { // only to show: the source's names are not known
		return selectFrom([]string{"*"}, "("+p.change.Source+")")
	}
	// DuckDB minds too few columns. Any that are too many come last, and are refused there.
	names := strings.Join(s.rows[0][:s.named], ", ")
	return selectFrom(append(p.values(s, 0), "* EXCLUDE ("+names+")"), fmt.Sprintf("(%s) AS source(%s)", p.change.Source, names))
}

// conflictQuery is an UPDATE of the given records, each joined with the row that was proposed in its
// place. That is given too, without a generation. As a struct, it leaves bare names to the target.
func (p *plan) conflictQuery() string {
	given := column.Quote(Given) + " AS " + p.alias
	list := []string{p.own(table.Entry) + " AS " + entryName, p.packed(p.change.OnConflict.Expressions()) + " AS excluded"}
	proposed := selectFrom(list, given) + " WHERE " + p.own(table.Generation) + " = 0"
	from := fmt.Sprintf(`%s JOIN (%s) AS "$proposed" ON %s = %s AND %s > 0`, given, proposed, p.own(table.Entry), entryName, p.own(table.Generation))
	return p.with(p.rowQuery(p.onConflict, from))
}

// sourceQuery gives the source's columns and no rows.
func (p *plan) sourceQuery() string {
	source := p.change.Source
	if p.change.Verb == statement.Insert {
		source = "(" + source + ")"
	}
	return p.with("SELECT * FROM " + source + " LIMIT 0")
}

// packed returns the target's row as a struct, with those hidden columns that some text mentions.
func (p *plan) packed(text string) string {
	var fields []string
	for _, c := range p.read.Columns {
		if !c.Hidden || statement.Mentions(text, c.Name) {
			fields = append(fields, column.Quote(c.Name)+" := "+p.own(c.Name))
		}
	}
	return "struct_pack(" + strings.Join(fields, ", ") + ")"
}

func (p *plan) own(name string) string { return p.alias + "." + column.Quote(name) }

func (p *plan) values(s *step, row int) []string {
	values := make([]string, len(s.columns))
	for i, col := range s.columns {
		values[i] = p.cast(col, s.rows[row][i])
	}
	return values
}

func (p *plan) cast(col int, value string) string {
	if loose(p.target, col) {
		return "(" + value + ")"
	}
	return "CAST((" + value + ") AS " + p.target.Columns[col].Type.String() + ")"
}

func selectFrom(list []string, from string) string {
	return "SELECT " + strings.Join(list, ", ") + " FROM " + from
}

func positional(i int) string { return fmt.Sprintf(`"$%d"`, i) }

package write

import (
	"cmp"
	"slices"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// A step is an action with its columns found and its defaults filled in.
type step struct {
	verb    statement.Verb
	where   statement.Expr
	columns []int
	named   int        // how many of the columns the statement has; the others get their defaults
	rows    [][]string // expressions, not yet cast
	guards  []string   // conditions under which the step would change a key
}

func (p *plan) step(a *statement.Action, source []string) (s step, err error) {
	s = step{verb: a.Verb, where: a.Where}
	unknown := p.change.Verb == statement.Merge && takesSource(a) && source == nil
	if unknown || (a.Verb != statement.Insert && a.Verb != statement.Update) {
		return s, nil
	}
	if s.columns, err = p.columnsOf(a, source); err != nil {
		return s, err
	}
	if s.rows, err = p.rowsOf(a, s.columns, source); err != nil {
		return s, err
	}
	if s.named = len(s.columns); a.Verb == statement.Insert {
		p.addDefaults(&s)
		return s, nil
	}
	return s, p.protectKey(&s, takesSource(a))
}

func (p *plan) columnsOf(a *statement.Action, source []string) (columns []int, err error) {
	if a.Columns == nil && !a.ByName && !a.AllDefaults() {
		for _, c := range p.read.Columns {
			if !c.Hidden {
				col, _ := p.target.Find(c.Name)
				columns = append(columns, col)
			}
		}
	}
	for _, name := range namedColumns(a, source) {
		col, ok := p.target.Find(name)
		switch {
		case !ok:
			return nil, p.noColumn(name)
		case slices.Contains(columns, col):
			return nil, invalid("the column %s is given two values", column.Quote(name))
		case p.target.Columns[col].Hidden && !p.isKey(col) && p.target.Columns[col].Name != table.Val:
			return nil, invalid("the column %s cannot be set", name)
		}
		columns = append(columns, col)
	}
	return columns, nil
}

func (p *plan) noColumn(name string) error {
	if p.target.Inferred() {
		return invalid("no record of table %s has a field %s; to add one, set %s", p.target.Name, column.Quote(name), table.Val)
	}
	return invalid("table %s has no column %s", p.target.Name, column.Quote(name))
}

func (p *plan) rowsOf(a *statement.Action, columns []int, source []string) ([][]string, error) {
	given := a.Rows
	if takesSource(a) {
		given = [][]statement.Expr{p.sourceRow(len(columns), source)}
	}
	if len(given[0]) != len(columns) {
		return nil, p.wrongCount(len(columns), len(given[0]))
	}
	rows := make([][]string, len(given))
	for i, row := range given {
		rows[i] = make([]string, len(row))
		for j, value := range row {
			if rows[i][j] = string(value); value == statement.Default {
				rows[i][j] = cmp.Or(p.target.Columns[columns[j]].Default, "NULL")
			}
		}
	}
	return rows, nil
}

// sourceRow refers to each of the source's columns.
func (p *plan) sourceRow(count int, source []string) (row []statement.Expr) {
	if p.change.Verb == statement.Insert {
		for i := range count {
			row = append(row, statement.Expr(positional(i)))
		}
		return row
	}
	for _, name := range source {
		row = append(row, statement.Expr(column.Quote(p.change.SourceAlias)+"."+column.Quote(name)))
	}
	return row
}

func (p *plan) wrongCount(columns, values int) error {
	return invalid("%d values are given for %d columns of table %s", values, columns, p.target.Name)
}

func (p *plan) addDefaults(s *step) {
	hasKey, hasVal := sets(p.target, s.columns, table.Key), sets(p.target, s.columns, table.Val)
	for col, c := range p.target.Columns {
		if key := p.isKey(col); c.Default == "" || slices.Contains(s.columns, col) || (key && hasKey) || (!key && hasVal) {
			continue
		}
		s.columns = append(s.columns, col)
		for i := range s.rows {
			s.rows[i] = append(s.rows[i], c.Default)
		}
	}
}

// sets reports whether one of some columns stands for a hidden one, under any name.
func sets(target *table.Schema, columns []int, hidden string) bool {
	return slices.ContainsFunc(columns, func(col int) bool { return target.Columns[col].Source() == hidden })
}

func (p *plan) isKey(col int) bool { return isKey(p.target, col) }

func isKey(target *table.Schema, col int) bool {
	_, part := target.Part(col)
	return part || target.Columns[col].Name == table.Key
}

// protectKey refuses to update a key column. One that only comes along with all of the source's may stay as it is.
func (p *plan) protectKey(s *step, implied bool) error {
	for i, col := range slices.Backward(s.columns) {
		name := column.Quote(p.target.Columns[col].Name)
		switch {
		case !p.isKey(col):
		case !implied:
			return invalid("the key column %s cannot be set; delete the record and insert another", name)
		default:
			s.guards = append(s.guards, p.alias+"."+name+" IS DISTINCT FROM "+p.cast(col, s.rows[0][i]))
			s.columns, s.rows[0] = slices.Delete(s.columns, i, i+1), slices.Delete(s.rows[0], i, i+1)
		}
	}
	return nil
}

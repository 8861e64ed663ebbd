package write

import (
	"cmp"
	"slices"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// A plan is a statement whose columns have been found in its target.
type plan struct {
	change *statement.Change
	alias  string        // quoted
	read   *table.Schema // the target as a SELECT sees it
	target *table.Schema // and with the fields that the statement is the first to fill

	steps      []step // the statement's action, or one for each branch of a MERGE
	onConflict *step  // of ON CONFLICT DO UPDATE
}

// newPlan needs the names of the source's columns if [needsSourceColumns] says so. Without them it is only fit to show.
func newPlan(c *statement.Change, target *table.Schema, source []string) (*plan, error) {
	p := &plan{change: c, alias: column.Quote(c.Alias), read: target, target: target}
	actions := actionsOf(c)
	for _, a := range actions {
		if a.Verb == statement.Insert && (target.Empty || target.Wide) {
			p.target = p.target.WithFields(namedColumns(a, source))
		}
	}
	for _, a := range actions {
		s, err := p.step(a, source)
		if err != nil {
			return nil, err
		}
		p.steps = append(p.steps, s)
	}
	if c.OnConflict != nil && c.OnConflict.Rows != nil {
		s, err := p.step(c.OnConflict, nil)
		if err != nil {
			return nil, err
		}
		p.onConflict = &s
	}
	return p, cmp.Or(p.checkConflictTarget(), p.checkReturning())
}

func actionsOf(c *statement.Change) (actions []*statement.Action) {
	if c.Verb != statement.Merge {
		return []*statement.Action{&c.Action}
	}
	for i := range c.Branches {
		actions = append(actions, &c.Branches[i].Action)
	}
	return actions
}

func needsSourceColumns(c *statement.Change) bool {
	return c.ByName || slices.ContainsFunc(c.Branches, func(b statement.Branch) bool { return takesSource(&b.Action) })
}

func takesSource(a *statement.Action) bool {
	return (a.Verb == statement.Insert || a.Verb == statement.Update) && a.Rows == nil
}

func namedColumns(a *statement.Action, source []string) []string {
	if a.ByName {
		return source
	}
	return a.Columns
}

func (p *plan) checkConflictTarget() error {
	parts := map[int]bool{}
	for _, name := range p.change.ConflictOn {
		col, ok := p.target.Find(name)
		if !ok || !p.isKey(col) {
			return invalid("ON CONFLICT is on the key of table %s, and %s is no part of that", p.target.Name, column.Quote(name))
		}
		for part := range p.target.Parts() {
			if own, single := p.target.Part(col); !single || own == part {
				parts[part] = true
			}
		}
	}
	if len(parts) > 0 && len(parts) < p.target.Parts() {
		return invalid("ON CONFLICT must name the whole key of table %s: %q", p.target.Name, p.target.Cache.Key)
	}
	return nil
}

func (p *plan) checkReturning() error {
	for _, name := range []string{table.Generation, table.Expires} {
		if statement.Mentions(p.change.Returning, name) {
			return invalid("RETURNING cannot give %s, which only the commit decides; select it afterwards", name)
		}
	}
	return nil
}

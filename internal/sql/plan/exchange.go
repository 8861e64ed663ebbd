package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/tree"
)

func (p *planner) distributeBlock(b *block, clever bool) error {
	if !slices.ContainsFunc(b.leaves, func(l *leaf) bool { return l.spread }) {
		return nil
	}
	if !clever {
		return p.gatherAll(b.leaves, "the rest of the query cannot be cut without changing it")
	}
	b.numberOrder()
	if obstacle := p.splittable(b); obstacle != "" {
		return p.gatherAll(b.leaves, obstacle)
	}
	staying, err := p.choose(b)
	switch {
	case err != nil:
		return err
	case staying == nil || slices.ContainsFunc(b.leaves, func(l *leaf) bool { return l.Given }):
		return p.gatherAll(b.leaves, "its join is not on affinity keys, and no side that could be broadcast is small")
	}
	return p.splitBlock(b, staying)
}

// gatherAll gathers those of the leaves that are still spread.
func (p *planner) gatherAll(leaves []*leaf, obstacle string) error {
	for _, l := range leaves {
		if l.spread {
			if err := p.gather(l, false, "the owners only filter "+l.alias+", since "+obstacle); err != nil {
				return err
			}
		}
	}
	return nil
}

// gather has the owners send a leaf's rows, which then stand in for it.
func (p *planner) gather(l *leaf, broadcast bool, reason string) error {
	items := make([]tree.Node, len(l.Columns))
	for i, c := range l.columns() {
		items[i] = tree.Column(l.alias, c.Name)
	}
	scan := l.Scan
	scan.Required = true
	err := p.exchange(tree.Select(items, tree.Table(l.token, l.alias), l.filters), []Input{{Token: l.token, Scan: &scan}},
		Exchange{Table: l.Table, Broadcast: broadcast, Reasons: []string{reason}})
	at := slices.IndexFunc(p.inputs, func(in Input) bool { return in.Token == l.token })
	p.inputs[at], l.spread = Input{Token: l.token, Exchange: len(p.plan.Exchanges) - 1}, false
	return err
}

func (p *planner) exchange(query tree.Node, inputs []Input, e Exchange) (err error) {
	if e.Query, e.Columns, err = p.query(query, inputs); err != nil {
		return err
	}
	if slices.ContainsFunc(e.Columns, func(c column.Column) bool { return c.Type.Holds(column.Other) }) {
		return errUnsound
	}
	e.Pick = p.pick(query, &e.Query)
	p.plan.Exchanges = append(p.plan.Exchanges, e)
	return nil
}

// splitBlock has the owners of the staying leaves run as much of a block as they can.
func (p *planner) splitBlock(b *block, staying []*leaf) error {
	e := Exchange{Table: staying[0].Table, Reasons: joinReasons(b, staying)}
	for _, l := range b.leaves {
		if l.spread && !slices.Contains(staying, l) {
			if err := p.gather(l, true, l.alias+" is the small side of a join that is not on affinity keys"); err != nil {
				return err
			}
		}
		l.spread = false
	}
	if err := p.keepNames(b, func(n tree.Node) bool { return isColumn(n) || p.isAggregate(n) }); err != nil {
		return err
	}
	s, token := &split{planner: p, block: b}, p.newToken()
	owners, rest, reason := s.cut(token)
	if reason != "" {
		e.Reasons = append(e.Reasons, reason)
	}
	if err := p.exchange(owners, p.inputs, e); err != nil {
		return err
	}
	last := len(p.plan.Exchanges) - 1
	if slices.ContainsFunc(s.sums, func(at int) bool { return !p.plan.Exchanges[last].Columns[at].Type.Kind.Numeric() }) {
		return errUnsound
	}
	p.inputs = append(p.inputs, Input{Token: token, Exchange: last})
	maps.Copy(b.node, rest)
	return nil
}

func joinReasons(b *block, staying []*leaf) (reasons []string) {
	var together []string
	for _, l := range b.leaves {
		if slices.Contains(staying, l) {
			together = append(together, l.alias)
		} else if !l.spread {
			reasons = append(reasons, l.alias+" is replicated, so each owner joins its own copy")
		}
	}
	if len(together) > 1 {
		reasons = append(reasons, fmt.Sprint(strings.Join(together, " and "), " are collocated: they are joined on their affinity keys"))
	}
	return reasons
}

// pick returns the columns of its one input that a query gives, if it does nothing else.
func (p *planner) pick(query tree.Node, q *Query) (picked []int) {
	from := query.Child("from_table")
	if len(q.Inputs) != 1 || from.Text("table_name") != q.Inputs[0].Token || !bare(query) || !p.onlyEqualities(query, q.Inputs[0].Scan) {
		return nil
	}
	columns := p.columnsOf(q.Inputs[0])
	for _, item := range query.List("select_list") {
		names := item.Names()
		if len(names) == 2 && same(names[0], from.Text("alias")) {
			names = names[1:]
		}
		at := slices.IndexFunc(columns, func(c column.Column) bool { return len(names) == 1 && same(c.Name, names[0]) })
		if at < 0 {
			return nil
		}
		picked = append(picked, at)
	}
	return picked
}

// bare reports whether a query has nothing but its select list, one table and WHERE.
func bare(query tree.Node) bool {
	for key := range query.Children() {
		if !slices.Contains([]string{"select_list", "from_table", "where_clause", "cte_map"}, key) {
			return false
		}
	}
	sets, _ := query["group_sets"].([]any)
	return len(sets) == 0 && query.Text("aggregate_handling") == "STANDARD_HANDLING" && (&leaf{node: query.Child("from_table")}).plain()
}

func (p *planner) onlyEqualities(query tree.Node, scan *Scan) bool {
	conditions := query.Child("where_clause").Conjuncts()
	if scan == nil {
		return len(conditions) == 0
	}
	return len(conditions) == len(scan.Conditions) && !slices.ContainsFunc(scan.Conditions, func(c Condition) bool { return c.Op != OneOf })
}

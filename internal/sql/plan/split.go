package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/grid/grid/internal/sql/tree"
)

// gathered is the alias of the rows that the owners send.
const gathered = "$rows"

// A split is a SELECT cut in two: the owners run its FROM and WHERE, and the rest runs on their rows.
// Columns travel under their own names, so that DuckDB tells them from aliases as it did before.
type split struct {
	*planner
	*block
	items  []tree.Node // that the owners select
	groups []tree.Node // those of them that are no aggregates
	sums   []int       // those that must be numbers

	partial  bool                 // the owners aggregate
	computed map[string]tree.Node // by signature, the expressions that they group by
}

// splittable returns why the owners cannot run a block's FROM, if there is a reason.
func (p *planner) splittable(b *block) (obstacle string) {
	foreign := func(n tree.Node) bool {
		return n.Class() == "SUBQUERY" || n.Class() == "POSITIONAL_REFERENCE" || (n.Class() == "FUNCTION" && isMethod(n))
	}
	switch {
	case b.opaque || b.node.Child("sample") != nil:
		return "its FROM has more than tables and ordinary joins"
	case b.mentions(foreign) || b.mentions(b.isRow) || len(starsIn(b.node)) > 0:
		return "its SELECT has a subquery, or does not name each column"
	case slices.ContainsFunc(b.node.List("select_list"), b.contested) || b.mentions(b.unclear) || b.mentions(readsNames):
		return "its SELECT depends on names that would change on the way"
	case !p.pureJoins(b, b.node.Child("from_table")):
		return "a join's condition depends on more than its rows"
	}
	return ""
}

func (p *planner) pureJoins(b *block, from tree.Node) bool {
	return !from.Has(func(n tree.Node) bool { return n.Type() == "JOIN" && !p.pure(b.on(n), n.Child("condition")) })
}

// mentions reports whether a node in one of the block's clauses satisfies is.
func (b *block) mentions(is func(tree.Node) bool) bool {
	return slices.ContainsFunc(clauses(b.node), func(clause tree.Node) bool { return clause.Has(is) })
}

// clauses returns the expressions of a SELECT, but for its FROM and WITH.
func clauses(query tree.Node) (all []tree.Node) {
	for key, child := range query.Children() {
		if key != "from_table" && key != "cte_map" {
			all = append(all, child)
		}
	}
	return all
}

// cut returns the owners' query and the rest, which reads a token.
func (s *split) cut(token string) (owners, rest tree.Node, reason string) {
	var pushed, kept []tree.Node
	for _, condition := range s.node.Child("where_clause").Conjuncts() {
		if s.pure(s.block, condition) {
			pushed = append(pushed, condition)
		} else {
			kept = append(kept, condition)
		}
	}
	if s.partial = len(kept) == 0 && s.decomposes(); s.partial {
		s.findComputedGroups()
	}
	rest = s.rest(token, kept)
	if len(s.items) == 0 {
		s.add(tree.Integer("0"), "$none") // only the rows count
	}
	owners = tree.Select(s.items, s.node.Child("from_table"), pushed)
	switch {
	case s.partial:
		if owners.GroupBy(s.groups); len(s.groups) == 0 {
			owners["having"] = tree.Positive(tree.Call("count_star")) // a row from an owner that has none would make a group
		}
		reason = "each owner aggregates its own rows first"
	case len(kept) == 0:
		reason = s.thinOut(owners)
	}
	return owners, rest, reason
}

func (s *split) rest(token string, where []tree.Node) tree.Node {
	rest := maps.Clone(s.node)
	rest["from_table"], rest["where_clause"] = tree.Table(token, gathered), tree.And(where).Rewrite(s.carry)
	for _, key := range []string{"select_list", "group_expressions", "modifiers"} {
		list := s.node.List(key)
		for i, n := range list {
			list[i] = s.rewrite(n, key == "modifiers")
			if r, ok := s.whole(n); ok && key == "select_list" && n.Text("alias") == "" && s.travelName(r) != r.info().Name {
				list[i]["alias"] = r.info().Name
			}
		}
		rest[key] = tree.List(list...)
	}
	for _, key := range []string{"having", "qualify"} {
		rest[key] = s.rewrite(s.node.Child(key), true)
	}
	return rest
}

// rewrite makes an expression one over the owners' rows. A late clause prefers the aliases of the
// select list to columns that are not grouped by, which then need not travel.
func (s *split) rewrite(expression tree.Node, late bool) tree.Node {
	return expression.Rewrite(func(n tree.Node) tree.Node {
		switch {
		case !s.partial || n.Class() == "":
			return s.carry(n)
		case s.isAggregate(n):
			return s.merge(n).As(n.Text("alias"))
		case late && s.aliased(n) != nil:
			return n
		case len(s.computed) > 0 && s.computed[s.signature(n)] != nil:
			return s.computed[s.signature(n)].As(n.Text("alias"))
		}
		return s.carry(n)
	})
}

// carry has the owners send a column, and returns what stands for it. For other nodes it returns nil.
func (s *split) carry(n tree.Node) tree.Node {
	if s.merged(n) {
		s.group(tree.Column(n.Names()...), n.Names()[0])
		return n
	}
	r, ok := s.resolve(n)
	if !ok {
		return nil
	}
	name := s.travelName(r)
	if s.group(tree.Column(r.leaf.alias, r.info().Name), name); !r.qualified {
		return n
	}
	return tree.Column(slices.Concat([]string{gathered, name}, r.fields)...).As(n.Text("alias"))
}

func (s *split) travelName(r ref) string {
	if name := r.info().Name; leafWith(s.scope, name) != nil && !among(s.using, name) {
		return name
	}
	return fmt.Sprintf("$%d.%s", slices.Index(s.leaves, r.leaf), r.info().Name)
}

func (s *split) group(expression tree.Node, name string) tree.Node {
	if !slices.ContainsFunc(s.items, func(item tree.Node) bool { return same(item.Text("alias"), name) }) {
		s.add(expression, name)
		s.groups = append(s.groups, tree.Integer(strconv.Itoa(len(s.items))))
	}
	return tree.Column(gathered, name)
}

func (s *split) add(expression tree.Node, name string) tree.Node {
	s.items = append(s.items, expression.As(name))
	return tree.Column(gathered, name)
}

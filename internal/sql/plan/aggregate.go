package plan

import (
	"slices"
	"strconv"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/tree"
)

// These aggregates can be applied to their own results.
var selfMerging = []string{"sum", "min", "max", "bool_and", "bool_or", "bit_and", "bit_or"}

func (p *planner) isAggregate(n tree.Node) bool {
	return n.Class() == "FUNCTION" && p.Aggregate[function(n)]
}

// decomposes reports whether the owners can aggregate first. They group by every column that is used
// outside the aggregates they compute, so the rest of the query, ROLLUP and all, stays as it is.
func (s *split) decomposes() bool {
	aggregates := len(s.node.List("group_expressions")) > 0
	for _, clause := range clauses(s.node) {
		for n := range clause.All() {
			switch {
			case s.isAggregate(n):
				if aggregates = true; !s.mergeable(n) {
					return false
				}
			case n.Class() == "LAMBDA", n.Class() == "FUNCTION" && !s.Pure[function(n)]: // a macro may hide an aggregate
				return false
			}
		}
	}
	return aggregates && !slices.ContainsFunc(s.groupTerms(), func(term tree.Node) bool { return s.ambiguous(term) && s.discerns(term) })
}

// discerns reports whether an expression may tell apart values of a column that are equal as groups,
// as 0.0 and -0.0 are, or a month and 30 days.
func (b *block) discerns(expression tree.Node) bool {
	return !isColumn(expression) && expression.Has(func(n tree.Node) bool {
		r, ok := b.resolve(n)
		return ok && slices.ContainsFunc([]column.Kind{column.Float, column.Double, column.Interval}, r.info().Type.Holds)
	})
}

func (s *split) mergeable(call tree.Node) bool {
	for key, part := range call.Children() {
		if key == "arguments" {
			part = part.Child("expression")
		}
		if !s.pure(s.block, part) || (call.Flag("distinct") && s.discerns(part)) {
			return false
		}
	}
	name := function(call)
	known := slices.Contains(selfMerging, name) || slices.Contains([]string{"count", "count_star", "avg", "mean"}, name)
	return known && len(call.List("arguments")) <= 1 && len(call.Child("order_bys").List("orders")) == 0 && !call.Flag("export_state")
}

// merge has the owners compute an aggregate in part, and returns what completes it.
func (s *split) merge(call tree.Node) tree.Node {
	part := func(name string) tree.Node {
		if name == "sum" {
			s.sums = append(s.sums, len(s.items))
		}
		return s.add(call.Calling(name), "$"+name+strconv.Itoa(len(s.items)))
	}
	switch name := function(call); {
	case call.Flag("distinct"): // it does not mind that the owners drop repeats
		return call.Rewrite(s.carry)
	case name == "count" || name == "count_star":
		return tree.BigInt(tree.Coalesce(tree.Call("sum", part(name)), tree.Integer("0")))
	case name == "avg" || name == "mean":
		return tree.Call("/", tree.Call("sum", part("sum")), tree.Call("sum", part("count")))
	default:
		return tree.Call(name, part(name))
	}
}

// groupTerms returns what the query groups by, with positions and aliases looked up.
func (s *split) groupTerms() []tree.Node {
	if s.node.Text("aggregate_handling") == "FORCE_AGGREGATES" { // GROUP BY ALL
		return slices.DeleteFunc(s.node.List("select_list"), func(item tree.Node) bool { return item.Has(s.isAggregate) })
	}
	terms := s.node.List("group_expressions")
	for i, term := range terms {
		if item := s.item(term); item != nil {
			terms[i] = item
		} else if !s.pure(s.block, term) {
			terms[i] = s.aliased(term)
		}
	}
	return terms
}

// findComputedGroups has the owners group by an expression such as year(day), and not by its columns.
func (s *split) findComputedGroups() {
	s.computed = map[string]tree.Node{}
	for _, term := range s.groupTerms() {
		if term.Has(isColumn) && !isColumn(term) && s.pure(s.block, term) && !s.ambiguous(term) {
			s.computed[s.signature(term)] = s.group(term, "$group"+strconv.Itoa(len(s.items)))
		}
	}
}

// thinOut has the owners leave out the rows that cannot be in the result, and says how.
func (s *split) thinOut(owners tree.Node) (reason string) {
	impure := func(n tree.Node) bool { return !s.pure(s.block, n) }
	if slices.ContainsFunc(s.node.List("select_list"), impure) || len(s.node.List("group_sets")) > 0 ||
		s.node.Text("aggregate_handling") != "STANDARD_HANDLING" || s.node.Child("having") != nil || s.node.Child("qualify") != nil {
		return ""
	}
	order, ok := s.ownersOrder()
	distinct, limit := s.node.Modifier("DISTINCT_MODIFIER"), s.node.Modifier("LIMIT_MODIFIER")
	switch {
	case !ok:
		return ""
	case distinct != nil && len(distinct.List("distinct_on_targets")) == 0 && !slices.ContainsFunc(s.node.List("select_list"), s.discerns):
		owners["modifiers"] = tree.List(distinct)
		return "each owner drops its own repeats"
	case distinct != nil || limit.Text("limit_type") != "ROW_COUNT" || !isValue(limit.Child("limit")):
		return ""
	}
	count := tree.BigInt(limit.Child("limit"))
	if offset := limit.Child("offset"); isValue(offset) {
		count = tree.Call("+", count, tree.BigInt(offset))
	} else if offset != nil {
		return ""
	}
	owners["modifiers"] = tree.List(append(order, tree.Node{"type": "LIMIT_MODIFIER", "limit": count, "limit_type": "ROW_COUNT"})...)
	return "each owner sends only its first rows"
}

func isValue(n tree.Node) bool { return n.Class() == "CONSTANT" || n.Class() == "PARAMETER" }

// ownersOrder returns the query's ORDER BY, if it has one, without the help of the select list.
func (s *split) ownersOrder() (modifiers []tree.Node, ok bool) {
	order := s.node.Modifier("ORDER_MODIFIER").Clone()
	if order == nil {
		return nil, true
	}
	for _, key := range order.List("orders") {
		term := key.Child("expression")
		if item := s.item(term); item != nil {
			term = item
		} else if term.Has(func(n tree.Node) bool { return s.aliased(n) != nil }) {
			return nil, false
		}
		if !term.Has(isColumn) || !s.pure(s.block, term) {
			return nil, false
		}
		key["expression"] = term.As("")
	}
	return []tree.Node{order}, true
}

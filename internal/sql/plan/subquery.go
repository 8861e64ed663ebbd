package plan

import (
	"slices"

	"github.com/grid/grid/internal/sql/tree"
)

// pushDown repeats the conditions on a view or subquery, if that is all of a block's FROM, within
// it. So a lookup through a view is still a lookup.
func (p *planner) pushDown(b *block) {
	from := b.node.Child("from_table")
	if from.Type() != "SUBQUERY" || from.Child("sample") != nil {
		return
	}
	query := from.Child("subquery").Child("node")
	at := slices.IndexFunc(p.blocks, func(inner *block) bool { return tree.Same(inner.node, query) })
	if at < 0 || !bare(query) || slices.ContainsFunc(query.List("select_list"), func(item tree.Node) bool { return !p.pure(p.blocks[at], item) }) {
		return
	}
	inner, where := p.blocks[at], query.Child("where_clause").Conjuncts()
	for _, condition := range b.node.Child("where_clause").Conjuncts() {
		known := true
		within := condition.Rewrite(func(n tree.Node) tree.Node {
			if !isColumn(n) {
				return nil
			}
			column := inner.qualified(itemOf(from, n.Names()))
			known = known && column != nil
			return column
		})
		if known && p.pure(inner, within) {
			where = append(where, within)
		}
	}
	query["where_clause"] = tree.And(where)
}

// itemOf returns the item of a subquery's select list that a name stands for, if it is sure.
func itemOf(subquery tree.Node, names []string) tree.Node {
	if len(names) == 2 && same(names[0], subquery.Text("alias")) {
		names = names[1:]
	}
	items := subquery.Child("subquery").Child("node").List("select_list")
	renamed := subquery.Texts("column_name_alias")
	var earlier []string
	for i, item := range items {
		name := nameOf(item)
		if i < len(renamed) {
			name = renamed[i]
		}
		if name == "" || among(earlier, name) {
			break // DuckDB makes up a name, which a later item then cannot have
		}
		if len(names) == 1 && same(name, names[0]) {
			return item
		}
		earlier = append(earlier, name)
	}
	return nil
}

// dropIdleStars keeps EXISTS (SELECT * …) from sending all columns.
func dropIdleStars(root tree.Node) {
	for n := range root.All() {
		query := n.Child("subquery").Child("node")
		items := query.List("select_list")
		if n.Text("subquery_type") == "EXISTS" && len(items) == 1 && simpleStar(items[0]) && items[0].Text("relation_name") == "" && bare(query) {
			query["select_list"] = tree.List(tree.Integer("1"))
		}
	}
}

package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/internal/sql/tree"
)

// keepNames gives the items of a select list that are about to change the names that DuckDB makes
// of their text. An outer query can see those, and UNPIVOT or to_json turns them into values.
func (p *planner) keepNames(b *block, changes func(tree.Node) bool) error {
	for _, item := range b.node.List("select_list") {
		if item.Text("alias") != "" || isColumn(item) || !item.Has(changes) || len(starsIn(item)) > 0 {
			continue
		}
		sql, err := p.print(tree.Select([]tree.Node{item}, tree.Node{"type": "EMPTY"}, nil))
		if err != nil {
			return err
		}
		item["alias"] = strings.TrimPrefix(sql, "SELECT ")
	}
	return nil
}

// namesTable reports whether a node is a table, or may be a column with its table's namespace.
func namesTable(n tree.Node) bool { return n.Type() == "BASE_TABLE" || len(n.Names()) > 2 }

// dropNamespaces shortens the names of columns to match the leaves, which have only aliases.
func (p *planner) dropNamespaces() error {
	for n := range p.root.All() {
		names := n.Names()
		at := slices.IndexFunc(p.leaves, func(l *leaf) bool {
			return len(names) > 2 && same(names[0], l.schema.Cache.Namespace.Name) && same(names[1], l.alias)
		})
		if at < 0 {
			continue
		}
		if p.hasNamesake(p.leaves[at]) {
			return refuse(n, "more than one table here is called %s; give them aliases", names[1])
		}
		n["column_names"] = tree.List(names[1:]...)
	}
	return nil
}

// hasNamesake reports whether some FROM has another table, or a subquery, under a leaf's alias.
func (p *planner) hasNamesake(l *leaf) bool {
	return p.root.Has(func(n tree.Node) bool {
		name := n.Text("table_name")
		return n.Class() == "" && same(cmp.Or(n.Text("alias"), name), l.alias) &&
			!slices.ContainsFunc(p.leaves, func(other *leaf) bool { return other.token == name && other.schema == l.schema })
	})
}

// nameOf returns that of an item of a select list, unless DuckDB makes one up.
func nameOf(item tree.Node) string {
	if names := item.Names(); item.Text("alias") == "" && len(names) > 0 {
		return names[len(names)-1]
	}
	return item.Text("alias")
}

func isBare(n tree.Node, name string) bool { return len(n.Names()) == 1 && same(n.Names()[0], name) }

// numberOrder puts a position for each key of ORDER BY that is the name of exactly one item.
// Such a name means the item, even if a table has a column of that name.
func (b *block) numberOrder() {
	items := b.node.List("select_list")
	if slices.ContainsFunc(items, expands) {
		return
	}
	for _, key := range b.node.Modifier("ORDER_MODIFIER").List("orders") {
		named := func(item tree.Node) bool { return isBare(key.Child("expression"), nameOf(item)) }
		at := slices.IndexFunc(items, named)
		if at >= 0 && !slices.ContainsFunc(items[at+1:], named) {
			key["expression"] = tree.Integer(strconv.Itoa(at + 1))
		}
	}
}

// expands reports whether an item may give several columns.
func expands(item tree.Node) bool {
	return item.Has(func(n tree.Node) bool { return n.Class() == "STAR" || among([]string{"unnest", "unlist"}, function(n)) })
}

// contested reports whether an item such as b.id has a name that, by itself, is used for something
// else. To keep that name the item would need an alias, which could capture those uses.
func (b *block) contested(item tree.Node) bool {
	if len(item.Names()) < 2 || item.Text("alias") != "" {
		return false
	}
	name := nameOf(item)
	return b.signature(tree.Column(name)) != b.signature(item) && b.mentions(func(n tree.Node) bool { return isBare(n, name) })
}

// readsNames reports whether a call makes something of the name of a column, as struct_pack(a.id) does.
func readsNames(call tree.Node) bool {
	unnamed := func(argument tree.Node) bool { return argument.Text("name") == "" }
	return among([]string{"alias", "struct_pack"}, function(call)) && slices.ContainsFunc(call.List("arguments"), unnamed)
}

// aliased returns the item of the select list that a bare name may stand for.
func (b *block) aliased(n tree.Node) tree.Node {
	for _, item := range slices.Backward(b.node.List("select_list")) { // the last one counts
		if isBare(n, item.Text("alias")) {
			return item
		}
	}
	return nil
}

// ambiguous reports whether an expression has a column whose name is an alias too.
func (b *block) ambiguous(expression tree.Node) bool {
	return expression.Has(func(n tree.Node) bool {
		return slices.ContainsFunc(n.Names(), func(name string) bool { return b.aliased(tree.Column(name)) != nil })
	})
}

// item returns what a term of GROUP BY or ORDER BY stands for, if it is a position in the select list.
func (b *block) item(term tree.Node) tree.Node {
	kind, digits := term.Literal()
	items := b.node.List("select_list")
	if at, err := strconv.Atoi(digits); kind == "INTEGER" && err == nil && 1 <= at && at <= len(items) {
		return items[at-1]
	}
	return nil
}

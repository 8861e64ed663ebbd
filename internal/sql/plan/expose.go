package plan

import (
	"slices"

	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/sql/tree"
)

// expose decides which columns each leaf gives: those that may be used, and no hidden one to a star.
func (b *block) expose() error {
	b.expandStars()
	for _, l := range b.leaves {
		all := b.natural || !l.plain()
		for n := range b.node.All() {
			all = l.note(n) || all
		}
		l.give(all || len(b.starsOver(l)) > 0)
		if err := b.hide(l); err != nil {
			return err
		}
	}
	return nil
}

// note records a column that a node may mention. It reports whether the node may need all of them.
func (l *leaf) note(n tree.Node) (all bool) {
	names := n.Names()
	if path := n.Path(); n.Class() == "FUNCTION" && len(path) > 1 {
		names = path[:len(path)-1] // as in name.upper()
	}
	mentions := slices.Concat(names[:min(len(names), 1)], n.Texts("using_columns"))
	ours := len(names) > 0 && same(names[0], l.alias)
	if ours && len(names) > 1 {
		mentions = append(mentions, names[1])
	}
	for _, name := range mentions {
		if at, ok := l.schema.Find(name); ok {
			l.Columns = append(l.Columns, at)
		}
	}
	return (ours && len(names) == 1) || n.Class() == "POSITIONAL_REFERENCE" || (n.Class() == "STAR" && same(n.Text("relation_name"), l.alias))
}

// give completes the leaf's columns. It needs one, even if only its rows are counted.
func (l *leaf) give(all bool) {
	for at, c := range l.schema.Columns {
		if (all && !c.Hidden) || (len(l.Columns) == 0 && c.Name == table.Partition) {
			l.Columns = append(l.Columns, at)
		}
	}
	slices.Sort(l.Columns)
	l.Columns = slices.Compact(l.Columns)
}

func (l *leaf) under(star tree.Node) bool {
	relation := star.Text("relation_name")
	return relation == "" || same(relation, l.alias)
}

// starsOver returns the block's stars that take a leaf's columns.
func (b *block) starsOver(l *leaf) []tree.Node {
	return slices.DeleteFunc(starsIn(b.node), func(star tree.Node) bool { return !l.under(star) || !slices.Contains(b.scope, l) })
}

// starsIn leaves out those of subqueries, and the one that stands for ORDER BY ALL.
func starsIn(n tree.Node) (stars []tree.Node) {
	if n.Class() == "STAR" {
		stars = append(stars, n)
	}
	for _, child := range n.Children() {
		all := n["null_order"] != nil && child.Class() == "STAR" && child.Child("expr") == nil
		if !all && !slices.Contains(queryTypes, child.Type()) {
			stars = append(stars, starsIn(child)...)
		}
	}
	return stars
}

// hide keeps a leaf's hidden columns from whatever takes all columns.
func (b *block) hide(l *leaf) error {
	for _, at := range l.Columns {
		c := l.schema.Columns[at]
		if !c.Hidden {
			continue
		}
		stars := b.starsOver(l)
		byPattern := slices.ContainsFunc(stars, func(star tree.Node) bool { return star.Child("expr") != nil })
		takesAll := func(n tree.Node) bool {
			return n.Class() == "POSITIONAL_REFERENCE" || (isBare(n, l.alias) && b.isRow(n))
		}
		if b.natural || byPattern || b.node.Has(takesAll) {
			return refuse(l.node, "%s cannot be used beside NATURAL JOIN, COLUMNS, #n or a whole row; select it in a subquery", c.Name)
		}
		for _, star := range stars {
			excluded := tree.Node{"catalog": "", "schema": "", "table": l.alias, "column": c.Name}
			star["qualified_exclude_list"] = tree.List(append(star.List("qualified_exclude_list"), excluded)...)
		}
	}
	return nil
}

// expandStars spells out the simple stars of the select list, which lets the owners do more.
func (b *block) expandStars() {
	if b.opaque || len(b.using) > 0 {
		return
	}
	var items []tree.Node
	for _, item := range b.node.List("select_list") {
		before := len(items)
		for _, l := range b.scope {
			for _, c := range l.schema.Columns {
				if simpleStar(item) && l.under(item) && !c.Hidden {
					items = append(items, tree.Column(l.alias, c.Name))
				}
			}
		}
		if len(items) == before {
			items = append(items, item)
		}
	}
	b.node["select_list"] = tree.List(items...)
}

func simpleStar(n tree.Node) bool {
	changes := len(n.Texts("exclude_list")) + len(n.List("qualified_exclude_list")) + len(n.List("replace_list")) + len(n.List("rename_list"))
	return n.Class() == "STAR" && changes == 0 && !n.Flag("columns") && n.Child("expr") == nil && n.Text("alias") == ""
}

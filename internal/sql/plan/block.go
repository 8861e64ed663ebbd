package plan

import (
	"slices"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/sql/tree"
)

// A leaf is one mention of a table.
type leaf struct {
	Scan
	node   tree.Node
	name   statement.Name
	schema *table.Schema
	alias  string
	token  string

	// spread means that its rows lie on the owners of its partitions, and not where the query ends.
	spread  bool
	filters []tree.Node // that concern it alone
}

// plain reports whether the leaf has its table's rows under their own names.
func (l *leaf) plain() bool {
	return l.node.Child("sample") == nil && len(l.node.Texts("column_name_alias")) == 0
}

func (l *leaf) columns() []column.Column { return l.schema.Pick(l.Columns) }

func (l *leaf) has(name string) bool {
	_, ok := l.schema.Find(name)
	return ok
}

// A block is one SELECT, with the leaves of its FROM.
type block struct {
	node   tree.Node
	leaves []*leaf
	scope  []*leaf // those whose columns can be named

	using   []string // the columns that joins merge
	natural bool     // a join merges whichever columns have one name
	opaque  bool     // FROM has more than plain leaves with different aliases and ordinary joins
}

// survey looks at what FROM is made of.
func (b *block) survey(from tree.Node) {
	if from.Type() != "JOIN" {
		l := b.leafAt(from)
		b.opaque = b.opaque || l == nil || !l.plain() || leafNamed(b.leaves, l.alias) == nil
		return
	}
	b.using = append(b.using, from.Texts("using_columns")...)
	b.natural = b.natural || from.Text("ref_type") == "NATURAL"
	b.opaque = b.opaque || joinOf(from) == otherJoin
	b.survey(from.Child("left"))
	b.survey(from.Child("right"))
}

// shown returns the leaves whose columns a part of FROM gives.
func (b *block) shown(from tree.Node) []*leaf {
	switch l, kind := b.leafAt(from), from.Text("join_type"); {
	case l != nil:
		return []*leaf{l}
	case from.Type() != "JOIN":
		return nil
	case kind == "SEMI" || kind == "ANTI":
		return b.shown(from.Child("left"))
	}
	return b.on(from).scope
}

// on returns the block as the condition of one of its joins sees it.
func (b *block) on(join tree.Node) *block {
	view := *b
	view.scope = slices.Concat(b.shown(join.Child("left")), b.shown(join.Child("right")))
	return &view
}

func (b *block) leafAt(from tree.Node) *leaf {
	return only(b.leaves, func(l *leaf) bool { return l.token == from.Text("table_name") })
}

func leafNamed(leaves []*leaf, alias string) *leaf {
	return only(leaves, func(l *leaf) bool { return same(l.alias, alias) })
}

// leafWith returns the one leaf among these that has a column.
func leafWith(leaves []*leaf, name string) *leaf {
	return only(leaves, func(l *leaf) bool { return l.has(name) })
}

// only returns the leaf that satisfies is, if there is exactly one.
func only(leaves []*leaf, is func(*leaf) bool) *leaf {
	if at := slices.IndexFunc(leaves, is); at >= 0 && !slices.ContainsFunc(leaves[at+1:], is) {
		return leaves[at]
	}
	return nil
}

// A ref is a column of a leaf, or a field within one.
type ref struct {
	leaf      *leaf
	column    int
	fields    []string
	qualified bool
}

func (r ref) info() *table.Column { return &r.leaf.schema.Columns[r.column] }

// resolve finds what an expression certainly stands for, if it is a column of a leaf.
// It relies on DuckDB having accepted the query: no name in it is ambiguous.
func (b *block) resolve(n tree.Node) (r ref, ok bool) {
	names := n.Names()
	if len(names) == 0 || b.natural {
		return r, false
	}
	if r.leaf = leafNamed(b.scope, names[0]); r.leaf != nil && len(names) > 1 {
		names, r.qualified = names[1:], true
	} else if r.leaf = leafWith(b.scope, names[0]); among(b.using, names[0]) || (len(names) > 1 && b.opaque) {
		return r, false
	}
	if r.leaf == nil || !r.leaf.plain() {
		return r, false
	}
	r.column, ok = r.leaf.schema.Find(names[0])
	r.fields = names[1:]
	return r, ok && (len(r.fields) == 0 || r.info().Type.Kind == column.Struct || r.info().Type.Kind == column.JSON)
}

// whole is resolve for an expression that must not be a field.
func (b *block) whole(n tree.Node) (ref, bool) {
	r, ok := b.resolve(n)
	return r, ok && len(r.fields) == 0
}

// qualified returns the full name of a column, and nil for any other node.
func (b *block) qualified(n tree.Node) tree.Node {
	r, ok := b.resolve(n)
	if !ok {
		return nil
	}
	return tree.Column(slices.Concat([]string{r.leaf.alias, r.info().Name}, r.fields)...)
}

// signature is the same for expressions that differ only in how they name their columns.
func (b *block) signature(n tree.Node) string { return n.Rewrite(b.qualified).Signature() }

// isRow reports whether an expression is the alias of a leaf, which stands for all its columns.
func (b *block) isRow(n tree.Node) bool {
	names := n.Names()
	return len(names) == 1 && leafNamed(b.scope, names[0]) != nil && !b.hasColumn(names[0])
}

// unclear reports whether a dotted name that resolve cannot place may be a field of a leaf's column.
// If that column stayed behind on the owners, one of an outer query could take its place.
func (b *block) unclear(n tree.Node) bool {
	_, ok := b.resolve(n)
	return !ok && len(n.Names()) > 1 && b.hasColumn(n.Names()[0])
}

func (b *block) hasColumn(name string) bool {
	return slices.ContainsFunc(b.scope, func(l *leaf) bool { return l.has(name) })
}

// merged reports whether an expression is a column that a join has merged.
func (b *block) merged(n tree.Node) bool { return len(n.Names()) == 1 && among(b.using, n.Names()[0]) }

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

// A block is one SELECT, with the leaves of its FROM.
type block struct {
	node   tree.Node
	leaves []*leaf

	using   []string // the columns that joins merge
	natural bool     // a join merges whichever columns have one name
	opaque  bool     // FROM has more than plain leaves with different aliases and ordinary joins
	filters bool     // it has a semi or anti join, whose right side gives no columns
}

// survey looks at what FROM is made of.
func (b *block) survey(from tree.Node) {
	if from.Type() != "JOIN" {
		l := b.leafAt(from)
		b.opaque = b.opaque || l == nil || !l.plain() || b.leafNamed(l.alias) == nil
		return
	}
	b.using = append(b.using, from.Texts("using_columns")...)
	b.natural = b.natural || from.Text("ref_type") == "NATURAL"
	b.opaque = b.opaque || joinOf(from) == otherJoin
	b.filters = b.filters || from.Text("join_type") == "SEMI" || from.Text("join_type") == "ANTI"
	b.survey(from.Child("left"))
	b.survey(from.Child("right"))
}

func (b *block) leafAt(from tree.Node) *leaf {
	return only(b.leaves, func(l *leaf) bool { return l.token == from.Text("table_name") })
}

func (b *block) leafNamed(alias string) *leaf {
	return only(b.leaves, func(l *leaf) bool { return same(l.alias, alias) })
}

// leafWith returns the one leaf among these that has a column.
func leafWith(leaves []*leaf, name string) *leaf {
	return only(leaves, func(l *leaf) bool {
		_, has := l.schema.Find(name)
		return has
	})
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
	if r.leaf = b.leafNamed(names[0]); r.leaf != nil && len(names) > 1 {
		names, r.qualified = names[1:], true
	} else if r.leaf = leafWith(b.leaves, names[0]); among(b.using, names[0]) || (len(names) > 1 && b.opaque) {
		return r, false
	}
	if r.leaf == nil || !r.leaf.plain() {
		return r, false
	}
	r.column, ok = r.leaf.schema.Find(names[0])
	r.fields = names[1:]
	return r, ok && (len(r.fields) == 0 || r.info().Type.Kind == column.Struct)
}

// whole is resolve for an expression that must not be a field.
func (b *block) whole(n tree.Node) (ref, bool) {
	r, ok := b.resolve(n)
	return r, ok && len(r.fields) == 0
}

// merged reports whether an expression is a column that a join has merged.
func (b *block) merged(n tree.Node) bool { return len(n.Names()) == 1 && among(b.using, n.Names()[0]) }

// aliased returns the item of the select list that a bare name may stand for.
func (b *block) aliased(n tree.Node) tree.Node {
	for _, item := range slices.Backward(b.node.List("select_list")) { // the last one counts
		if names := n.Names(); len(names) == 1 && same(item.Text("alias"), names[0]) {
			return item
		}
	}
	return nil
}

package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/sql/tree"
)

// PerMessage checks that a query makes its rows from each row of one of its tables by itself, so
// that it can run on any batches of a stream. It returns the query's statement with a last column,
// which is the number of that row.
func PerMessage(data []byte, views Views, stream int, aggregate map[string]bool) ([]byte, error) {
	root, err := tree.Decode(data)
	if err != nil {
		return nil, err
	}
	query := root.Child("node")
	r, err := read(query.Clone(), views)
	if err != nil {
		return nil, err
	}
	l := only(r.leaves, func(l *leaf) bool { return l.Table == stream })
	if l == nil || !l.plain() || !kept(query.Child("from_table"), l) {
		return nil, errors.New("a job reads its stream once, directly in the FROM of its query, and on the left of any outer join")
	}
	if what := spansRows(query, aggregate); what != "" {
		return nil, fmt.Errorf("streaming aggregation is not supported: a job that reads a stream cannot have %s; store the rows in a cache, and query that", what)
	}
	alias := l.node.Text("alias")
	if alias == "" {
		alias = l.name.Table
	}
	query["select_list"] = tree.List(append(query.List("select_list"), tree.Column(alias, table.Partition))...)
	return tree.Statement(query)
}

// kept reports whether each row of a part of FROM comes from one row of a leaf.
func kept(from tree.Node, l *leaf) bool {
	if from.Type() != "JOIN" {
		return from.Type() == "BASE_TABLE" && from.Position() == l.node.Position() && slices.Equal(from.Path(), l.node.Path())
	}
	switch left, right := kept(from.Child("left"), l), kept(from.Child("right"), l); joinOf(from) {
	case innerJoin:
		return left || right
	case leftJoin:
		return left
	case rightJoin:
		return right
	default:
		return false
	}
}

// spansRows names a part of a SELECT that looks at more than one of its rows.
func spansRows(query tree.Node, aggregate map[string]bool) (what string) {
	if sets, _ := query["group_sets"].([]any); len(sets) > 0 || query.Text("aggregate_handling") != "STANDARD_HANDLING" || query.Child("having") != nil {
		return "GROUP BY"
	}
	if len(query.List("modifiers")) > 0 || query.Child("sample") != nil {
		return "DISTINCT, ORDER BY, LIMIT or a sample"
	}
	for _, clause := range clauses(query) {
		clause.Rewrite(func(n tree.Node) tree.Node {
			if n.Class() == "WINDOW" || (n.Class() == "FUNCTION" && aggregate[function(n)]) {
				what = "an aggregate or a window"
			}
			if slices.Contains(queryTypes, n.Type()) {
				return n // a subquery may aggregate other tables
			}
			return nil
		})
	}
	return what
}

package plan

import (
	"fmt"
	"slices"

	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/tree"
)

const (
	// viewKey marks the subquery that has replaced a view, and names that.
	viewKey = "grid_view"

	// maxViews stops views that each use the one before several times.
	maxViews = 1000
)

// A View is a query that stands for a table.
type View struct {
	Name    string
	Tree    []byte
	Columns []string // that rename the query's
}

// Views returns the view that has a name, if there is one.
type Views func(statement.Name) (*View, error)

// expand replaces a mention of a view with its query. It reports whether the name is a view's.
func (r *reading) expand(n tree.Node, name statement.Name) (bool, error) {
	if r.find == nil {
		return false, nil
	}
	view, err := r.find(name)
	if view == nil || err != nil {
		return false, err
	}
	if len(r.views) > maxViews {
		return false, refuse(n, "the query uses views more than %d times", maxViews)
	}
	query, err := tree.Decode(view.Tree)
	if err != nil {
		return false, err
	}
	for each := range query.All() {
		each["query_location"] = n["query_location"]
	}
	renamed := n.Texts("column_name_alias")
	renamed = append(renamed, view.Columns[min(len(renamed), len(view.Columns)):]...)
	if n.Text("alias") == "" {
		n["alias"] = name.Table
	}
	for _, key := range []string{"catalog_name", "schema_name", "table_name", "qualified_name", "at_clause"} {
		delete(n, key)
	}
	n["type"], n["subquery"], n["column_name_alias"], n[viewKey] = "SUBQUERY", query, tree.List(renamed...), view.Name
	return true, r.walk(n, nil, nil)
}

// checkViews binds each view by itself, so that a column that it has lost cannot be taken for one of its caller's.
func (p *planner) checkViews() error {
	for _, n := range slices.Backward(p.views) {
		if _, _, err := p.query(n.Child("subquery").Child("node"), p.inputs); err != nil {
			return fmt.Errorf("view %s no longer works: %s", n.Text(viewKey), err.Error())
		}
	}
	return nil
}

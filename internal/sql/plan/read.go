package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/tree"
)

var (
	queryTypes     = []string{"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"}
	tableFunctions = []string{"range", "generate_series", "unnest", "json_each", "json_tree", "repeat", "repeat_row"}

	// These reach the state of a node's engine, or hold it up.
	barredFunctions = []string{
		"current_setting", "getvariable", "current_query", "setseed", "nextval", "currval", "setval",
		"write_log", "sleep_ms", "pg_sleep", "json_serialize_plan",
	}
)

// A Reference is a table that a query names.
type Reference struct {
	statement.Name
	Position int // where it first does, or -1
}

// An Outline is what a query names.
type Outline struct {
	Tables []Reference
	Views  []string // that it uses, in which those tables may be
}

// A Parsed is a query that may be run.
type Parsed struct {
	Outline
	root tree.Node
}

// Read checks the tree of a statement: it may read caches and compute, and nothing else.
func Read(data []byte, views Views) (*Parsed, error) {
	root, err := tree.Decode(data)
	if err != nil {
		return nil, err
	}
	r, err := read(root.Child("node"), views)
	parsed := &Parsed{Outline: Outline{Tables: r.tables}, root: root.Child("node")}
	for _, n := range r.views {
		parsed.Views = append(parsed.Views, n.Text(viewKey))
	}
	return parsed, err
}

// A reading is what a walk finds in a tree.
type reading struct {
	tables []Reference
	blocks []*block
	leaves []*leaf
	views  []tree.Node
	find   Views // nil once they are expanded
}

func read(query tree.Node, views Views) (*reading, error) {
	r := &reading{find: views}
	return r, r.walk(query, nil, nil)
}

// walk is given the common table expressions that are in scope, and the block whose FROM it may be in.
func (r *reading) walk(n tree.Node, ctes []string, owner *block) error {
	if err := allow(n); err != nil {
		return err
	}
	if n.Text(viewKey) != "" {
		ctes, r.views = nil, append(r.views, n)
	}
	for _, cte := range n.Child("cte_map").List("map") {
		if err := r.walk(cte.Child("value"), ctes, nil); err != nil {
			return err
		}
		ctes = append(slices.Clip(ctes), cte.Text("key"))
	}
	switch n.Type() {
	case "BASE_TABLE":
		return r.table(n, ctes, owner)
	case "SELECT_NODE":
		owner = &block{node: n}
		r.blocks = append(r.blocks, owner)
	case "PIVOT":
		owner = nil
	}
	for key, child := range n.Children() {
		scope := ctes
		if n.Type() == "RECURSIVE_CTE_NODE" && key == "right" {
			scope = append(slices.Clip(ctes), n.Text("cte_name"))
		}
		if key == "cte_map" {
			continue
		}
		if err := r.walk(child, scope, owner); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) table(n tree.Node, ctes []string, owner *block) error {
	path := n.Path()
	name := statement.Name{Table: path[len(path)-1]}
	switch {
	case len(path) > 2 || n.Child("at_clause") != nil:
		return refuse(n, "a table is named CACHE or NAMESPACE.CACHE, and has no earlier versions")
	case len(path) == 2:
		name.Namespace = path[0]
	}
	if (name.Namespace == "" || same(name.Namespace, "recurring")) && among(ctes, name.Table) {
		return nil
	}
	if isView, err := r.expand(n, name); isView || err != nil {
		return err
	}
	at := slices.IndexFunc(r.tables, func(t Reference) bool { return t.Name == name })
	if at < 0 {
		at, r.tables = len(r.tables), append(r.tables, Reference{name, n.Position()})
	}
	l := &leaf{node: n, name: name, Scan: Scan{Table: at}}
	if r.leaves = append(r.leaves, l); owner != nil {
		owner.leaves = append(owner.leaves, l)
	}
	return nil
}

func allow(n tree.Node) error {
	switch kind := n.Type(); {
	case strings.HasSuffix(kind, "_NODE") && !slices.Contains(queryTypes, kind):
		return refuse(n, "a query cannot hold a statement that writes; run that by itself")
	case kind == "SHOW_REF" && n.Child("query") == nil:
		return refuse(n, "SHOW and DESCRIBE of a table are statements of their own")
	case kind == "TABLE_FUNCTION" && !among(tableFunctions, function(n.Child("function"))):
		return refuse(n, "SQL reads only caches, and not %s; the table functions are %s", function(n.Child("function")), strings.Join(tableFunctions, ", "))
	case among(barredFunctions, function(n)):
		return refuse(n, "function %s is not available", function(n))
	}
	return nil
}

// function returns the name of what an expression calls, if anything.
func function(n tree.Node) string { return fold(n.Text("function_name")) }

func refuse(at tree.Node, format string, args ...any) error {
	return &statement.Error{Message: fmt.Sprintf(format, args...), Position: at.Position()}
}

// fold lowers a name as DuckDB does, which knows only of ASCII.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

func same(a, b string) bool { return fold(a) == fold(b) }

func among(names []string, name string) bool {
	return slices.ContainsFunc(names, func(each string) bool { return same(each, name) })
}

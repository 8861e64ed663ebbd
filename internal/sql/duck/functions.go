package duck

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Functions sorts the built-in functions and operators, by their names in lower case.
type Functions struct {
	Aggregate map[string]bool // true aggregates, and not macros over them such as geomean
	Pure      map[string]bool // scalars and macros whose results depend on their arguments alone
}

// Functions returns maps that are shared, and must not be changed.
func (db *DB) Functions() (Functions, error) { return db.functions() }

// An overload is a row of duckdb_functions().
type overload struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Consistent bool   `json:"consistent"`
	Macro      string `json:"macro"` // the tree of its definition
}

const overloadsQuery = `
	SELECT DISTINCT {
		name: lower(function_name),
		type: function_type,
		consistent: stability IS NOT DISTINCT FROM 'CONSISTENT',
		macro: if(function_type = 'macro', json_serialize_sql('SELECT ' || macro_definition)::VARCHAR, '')
	}
	FROM duckdb_functions() WHERE internal AND function_type IN ('scalar', 'macro', 'aggregate', 'window')`

// ambient matches the functions and keywords that read the clock, the session or the catalog,
// whatever DuckDB says of their stability.
var ambient = regexp.MustCompile(`^(current_.*|(session_)?user|localtime(stamp)?|age|json_serialize_plan)$`)

func (db *DB) classifyFunctions() (Functions, error) {
	var overloads []overload
	err := db.with(func(c *Conn) (err error) {
		overloads, err = collect[overload](context.Background(), c, overloadsQuery, nil)
		return err
	})
	if err != nil {
		return Functions{}, fmt.Errorf("list DuckDB's functions: %w", err)
	}
	f := Functions{Aggregate: map[string]bool{}, Pure: map[string]bool{}}
	p := purity{overloads: map[string][]overload{}, known: map[string]bool{}}
	for _, o := range overloads {
		p.overloads[o.Name] = append(p.overloads[o.Name], o)
	}
	for _, o := range overloads {
		if o.Type == "aggregate" {
			f.Aggregate[o.Name] = true
		} else if p.function(o.Name) {
			f.Pure[o.Name] = true
		}
	}
	return f, nil
}

// A purity decides which functions are pure, following macros to what they call.
type purity struct {
	overloads map[string][]overload
	known     map[string]bool
}

func (p purity) function(name string) bool {
	if _, ok := p.known[name]; !ok {
		p.known[name] = false // while it is examined, in case it calls itself
		overloads := p.overloads[name]
		p.known[name] = len(overloads) > 0 && !ambient.MatchString(name) && all(slices.Values(overloads), p.overload)
	}
	return p.known[name]
}

func (p purity) overload(o overload) bool {
	if o.Type != "macro" {
		return o.Type == "scalar" && o.Consistent
	}
	var tree struct{ Statements []any }
	return json.Unmarshal([]byte(o.Macro), &tree) == nil && len(tree.Statements) == 1 && p.tree(tree.Statements)
}

func (p purity) tree(tree any) bool {
	switch tree := tree.(type) {
	case []any:
		return all(slices.Values(tree), p.tree)
	case map[string]any:
		return p.node(tree) && all(maps.Values(tree), p.tree)
	default:
		return true
	}
}

func (p purity) node(node map[string]any) bool {
	switch node["class"] {
	case "SUBQUERY", "WINDOW":
		return false
	case "FUNCTION":
		return p.function(strings.ToLower(fmt.Sprint(node["function_name"])))
	case "COLUMN_REF": // a keyword such as current_date parses as one
		names, _ := node["column_names"].([]any)
		return len(names) != 1 || !ambient.MatchString(strings.ToLower(fmt.Sprint(names[0])))
	default:
		return true
	}
}

func all[T any](values iter.Seq[T], holds func(T) bool) bool {
	for v := range values {
		if !holds(v) {
			return false
		}
	}
	return true
}

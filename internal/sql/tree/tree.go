// Package tree reads and changes the syntax trees that DuckDB writes as JSON. It is pure.
//
// A tree is kept schemaless, so that whatever Grid does not know about goes back as it came.
package tree

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A Node is a statement, a query, a table, an expression or a part of one. A nil node has nothing.
type Node map[string]any

// Decode returns the tree of a statement.
func Decode(data []byte) (Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // locations go up to the largest uint64
	var root map[string]any
	err := decoder.Decode(&root)
	return Node(root).Clone(), err
}

// Statement returns the JSON of a statement that is one query.
func Statement(query Node) ([]byte, error) {
	return json.Marshal(Node{"node": query, "named_param_map": []any{}})
}

// Clone returns a deep copy.
func (n Node) Clone() Node { return n.Rewrite(func(Node) Node { return nil }) }

// Rewrite returns a deep copy in which each outermost node that replace has something for is replaced.
func (n Node) Rewrite(replace func(Node) Node) Node {
	if n == nil {
		return nil
	}
	if replacement := replace(n); replacement != nil {
		return replacement
	}
	var room [maxBranches]string
	clone := maps.Clone(n)
	for _, key := range n.branches(room[:0]) {
		clone[key] = rewrite(n[key], replace)
	}
	return clone
}

func rewrite(value any, replace func(Node) Node) any {
	switch v := value.(type) {
	case map[string]any:
		return Node(v).Rewrite(replace)
	case Node:
		return v.Rewrite(replace)
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = rewrite(v[i], replace)
		}
		return list
	}
	return value
}

// maxBranches is as many as nearly every node has at most.
const maxBranches = 8

// branches appends, in order, the names of the members that may hold nodes.
func (n Node) branches(keys []string) []string {
	for key, value := range n {
		switch value.(type) {
		case Node, map[string]any, []any:
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Text returns a string member.
func (n Node) Text(key string) string {
	text, _ := n[key].(string)
	return text
}

// Flag returns a boolean member.
func (n Node) Flag(key string) bool { return n[key] == true }

// Child returns a member that is a node.
func (n Node) Child(key string) Node {
	child, _ := n[key].(Node)
	return child
}

// List returns a member that is a list of nodes.
func (n Node) List(key string) []Node { return elements[Node](n[key]) }

// Texts returns a member that is a list of strings.
func (n Node) Texts(key string) []string { return elements[string](n[key]) }

func elements[T any](value any) (all []T) {
	list, _ := value.([]any)
	for _, element := range list {
		if v, ok := element.(T); ok {
			all = append(all, v)
		}
	}
	return all
}

// List returns elements in the form of a member.
func List[T Node | string](elements ...T) []any {
	list := make([]any, len(elements))
	for i := range elements {
		list[i] = elements[i]
	}
	return list
}

// Class returns the class of an expression. Other nodes have none.
func (n Node) Class() string { return n.Text("class") }

// Type returns the kind of node, which for an expression refines its class.
func (n Node) Type() string { return n.Text("type") }

// Position returns where in the statement the node begins, or -1.
func (n Node) Position() int {
	number, _ := n["query_location"].(json.Number)
	if at, err := number.Int64(); err == nil {
		return int(at)
	}
	return -1
}

// Children yields the nodes directly within n, with their members' names, in a fixed order.
func (n Node) Children() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		var room [maxBranches]string
		for _, key := range n.branches(room[:0]) {
			if !eachNode(n[key], func(child Node) bool { return yield(key, child) }) {
				return
			}
		}
	}
}

func eachNode(value any, yield func(Node) bool) bool {
	switch v := value.(type) {
	case Node:
		return v == nil || yield(v)
	case []any:
		return !slices.ContainsFunc(v, func(element any) bool { return !eachNode(element, yield) })
	}
	return true
}

// Has reports whether n or a node within it satisfies is.
func (n Node) Has(is func(Node) bool) bool {
	if n == nil {
		return false
	}
	if is(n) {
		return true
	}
	for _, child := range n.Children() {
		if child.Has(is) {
			return true
		}
	}
	return false
}

// All yields n and all nodes within it.
func (n Node) All() iter.Seq[Node] {
	return func(yield func(Node) bool) { n.Has(func(each Node) bool { return !yield(each) }) }
}

// Signature is the same for expressions that are written alike, but for their own aliases.
func (n Node) Signature() string {
	bare := n.As("")
	for each := range bare.All() {
		maps.DeleteFunc(each, func(key string, _ any) bool { return strings.HasPrefix(key, "query_location") })
	}
	data, _ := json.Marshal(bare) // it came from JSON
	return string(data)
}

// As returns a copy with an alias.
func (n Node) As(alias string) Node {
	clone := n.Clone()
	clone["alias"] = alias
	return clone
}

// Same reports whether two nodes are one, and not just alike.
func Same(a, b Node) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

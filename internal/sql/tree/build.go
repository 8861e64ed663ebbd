package tree

// Select returns a query with nothing but these clauses.
func Select(items []Node, from Node, where []Node) Node {
	return Node{
		"type": "SELECT_NODE", "modifiers": []any{}, "cte_map": Node{"map": []any{}},
		"select_list": List(items...), "from_table": from, "where_clause": And(where),
		"aggregate_handling": "STANDARD_HANDLING",
	}
}

// GroupBy gives a query groups.
func (n Node) GroupBy(groups []Node) {
	if len(groups) == 0 {
		return
	}
	set := make([]any, len(groups))
	for i := range set {
		set[i] = i
	}
	n["group_expressions"], n["group_sets"] = List(groups...), []any{set}
}

// Modifier returns a query's ORDER_MODIFIER, LIMIT_MODIFIER or DISTINCT_MODIFIER.
func (n Node) Modifier(kind string) Node {
	for _, m := range n.List("modifiers") {
		if m.Type() == kind {
			return m
		}
	}
	return nil
}

// Table returns a reference to a table.
func Table(name, alias string) Node {
	table := Node{"type": "BASE_TABLE", "alias": alias}
	table.Rename(name)
	return table
}

// Rename makes a reference to a table one to another, without a schema.
func (n Node) Rename(name string) {
	n["catalog_name"], n["schema_name"], n["table_name"] = "", "", name
	n["qualified_name"] = Node{"path": List(name)}
}

// Path returns the dotted parts of the name of a table or function.
func (n Node) Path() []string { return n.Child("qualified_name").Texts("path") }

// Column returns a reference to a column.
func Column(names ...string) Node {
	return Node{"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": List(names...)}
}

// Names returns the dotted parts of a reference to a column, and nothing for any other node.
func (n Node) Names() []string { return n.Texts("column_names") }

// Integer returns a constant.
func Integer(digits string) Node {
	return Node{"class": "CONSTANT", "type": "VALUE_CONSTANT", "literal": Node{"kind": "INTEGER", "text": digits}}
}

// Literal returns the kind and text of a constant.
func (n Node) Literal() (kind, text string) {
	return n.Child("literal").Text("kind"), n.Child("literal").Text("text")
}

// Call returns a call of a function, or of an operator by its symbol.
func Call(name string, args ...Node) Node {
	call := Node{"class": "FUNCTION", "type": "FUNCTION", "order_bys": Node{"type": "ORDER_MODIFIER"}, "is_operator": len(name) == 1}
	named := make([]Node, len(args))
	for i, arg := range args {
		named[i] = Node{"expression": arg}
	}
	call["arguments"] = List(named...)
	return call.Calling(name)
}

// Calling returns a copy of a call with another function.
func (n Node) Calling(name string) Node {
	call := n.Clone()
	call["function_name"], call["qualified_name"] = name, Node{"path": List(name)}
	return call
}

// Coalesce returns the first of its arguments that is not NULL.
func Coalesce(args ...Node) Node {
	return Node{"class": "OPERATOR", "type": "OPERATOR_COALESCE", "children": List(args...)}
}

// BigInt returns a cast.
func BigInt(value Node) Node {
	bigint := Node{"class": "TYPE", "type": "TYPE", "type_name": "BIGINT", "qualified_name": Node{"path": List("BIGINT")}}
	return Node{"class": "CAST", "type": "OPERATOR_CAST", "child": value, "type_expr": bigint}
}

// Positive returns the condition that a value is above zero.
func Positive(value Node) Node {
	return Node{"class": "COMPARISON", "type": "COMPARE_GREATERTHAN", "left": value, "right": Integer("0")}
}

// And joins conditions. Of none it makes nil.
func And(conditions []Node) Node {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return Node{"class": "CONJUNCTION", "type": "CONJUNCTION_AND", "children": List(conditions...)}
}

// Conjuncts is the reverse of [And].
func (n Node) Conjuncts() (all []Node) {
	if n == nil {
		return nil
	}
	if n.Type() != "CONJUNCTION_AND" {
		return []Node{n}
	}
	for _, child := range n.List("children") {
		all = append(all, child.Conjuncts()...)
	}
	return all
}

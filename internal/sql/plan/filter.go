package plan

import (
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/tree"
)

var pureClasses = []string{"", "CONSTANT", "PARAMETER", "COMPARISON", "CONJUNCTION", "BETWEEN", "CASE", "CAST", "TYPE"}

// pure reports whether an expression depends on nothing but one row of the block's FROM, and so
// has the same value on any node.
func (p *planner) pure(b *block, expression tree.Node) bool {
	return !expression.Has(func(n tree.Node) bool {
		switch n.Class() {
		case "COLUMN_REF":
			_, ok := b.resolve(n)
			return !ok && !b.merged(n)
		case "FUNCTION":
			return !p.Pure[function(n)] || isMethod(n)
		case "OPERATOR":
			return n.Type() == "GROUPING_FUNCTION"
		}
		return !slices.Contains(pureClasses, n.Class())
	})
}

// isMethod reports whether a call has a column in its name, as name.upper() has.
func isMethod(call tree.Node) bool { return len(call.Path()) > 1 && call.Path()[0] != "main" }

// A join is a kind of join, by which rows it keeps that have no partner.
type join uint8

const (
	innerJoin join = iota
	leftJoin       // semi and anti joins too: the left rows alone decide what comes out
	rightJoin
	fullJoin
	otherJoin
)

func joinOf(from tree.Node) join {
	kinds := map[string]join{"INNER": innerJoin, "LEFT": leftJoin, "SEMI": leftJoin, "ANTI": leftJoin, "RIGHT": rightJoin, "FULL": fullJoin}
	kind, known := kinds[from.Text("join_type")]
	if how := from.Text("ref_type"); !known || (how != "REGULAR" && how != "CROSS") || from.Child("sample") != nil {
		return otherJoin
	}
	return kind
}

// sides returns the conditions that the rows of each side of a join must meet if they are to
// matter, given those on the join's own rows.
func sides[T any](kind join, above, on []T) (left, right []T) {
	switch kind {
	case innerJoin:
		both := slices.Concat(above, on)
		return both, both
	case leftJoin:
		return above, on
	case rightJoin:
		return on, above
	default:
		return nil, nil
	}
}

// A filter is a condition that concerns one leaf alone.
type filter struct {
	leaf       *leaf
	node       tree.Node
	conditions []Condition
}

// filters returns those among the conjuncts of a condition.
func (p *planner) filters(b *block, condition tree.Node) (all []filter) {
	for _, n := range condition.Conjuncts() {
		if l := only(b.scope, func(l *leaf) bool { return p.concerns(b, l, n) }); l != nil {
			all = append(all, filter{l, n, b.simplify(n)})
		}
	}
	return all
}

func (p *planner) concerns(b *block, l *leaf, condition tree.Node) bool {
	other := func(n tree.Node) bool {
		r, _ := b.resolve(n)
		return isColumn(n) && (r.leaf != l || b.merged(n))
	}
	return condition.Has(isColumn) && !condition.Has(other) && p.pure(b, condition)
}

// pushFilters gives each leaf the filters that its rows must pass if they are to matter.
func (p *planner) pushFilters(b *block, from tree.Node, filters []filter, required bool) {
	if l := b.leafAt(from); l != nil {
		l.Required = required
		for _, f := range filters {
			if f.leaf == l {
				l.filters, l.Conditions = append(l.filters, f.node), append(l.Conditions, f.conditions...)
			}
		}
	} else if from.Type() == "JOIN" {
		kind := joinOf(from)
		left, right := sides(kind, filters, p.filters(b.on(from), from.Child("condition")))
		p.pushFilters(b, from.Child("left"), left, required && (kind == innerJoin || kind == leftJoin))
		p.pushFilters(b, from.Child("right"), right, required && (kind == innerJoin || kind == rightJoin))
	}
}

func isColumn(n tree.Node) bool { return n.Class() == "COLUMN_REF" }

var (
	comparisons = map[string]Op{
		"COMPARE_EQUAL": OneOf, "COMPARE_GREATERTHAN": AtLeast, "COMPARE_GREATERTHANOREQUALTO": AtLeast,
		"COMPARE_LESSTHAN": AtMost, "COMPARE_LESSTHANOREQUALTO": AtMost,
	}
	mirrored = map[Op]Op{OneOf: OneOf, AtLeast: AtMost, AtMost: AtLeast}
)

// simplify returns what a condition says about a column's value, if it is simple.
func (b *block) simplify(n tree.Node) []Condition {
	if op, ok := comparisons[n.Type()]; ok {
		return slices.Concat(b.compare(n.Child("left"), op, n.Child("right")), b.compare(n.Child("right"), mirrored[op], n.Child("left")))
	}
	switch n.Type() {
	case "COMPARE_IN":
		return b.compare(n.List("children")[0], OneOf, n.List("children")[1:]...)
	case "COMPARE_BETWEEN":
		return slices.Concat(b.compare(n.Child("input"), AtLeast, n.Child("lower")), b.compare(n.Child("input"), AtMost, n.Child("upper")))
	}
	return nil
}

func (b *block) compare(subject tree.Node, op Op, operands ...tree.Node) []Condition {
	r, ok := b.whole(subject)
	if !ok {
		return nil
	}
	c := Condition{Column: r.column, Op: op, Values: make([]Value, len(operands))}
	for i, operand := range operands {
		if c.Values[i], ok = valueOf(operand, string(r.info().Type.Kind)); !ok {
			return nil
		}
	}
	return []Condition{c}
}

// valueOf looks through the cast of a string to the column's own type, as in DATE '2027-01-31'.
func valueOf(n tree.Node, kind string) (Value, bool) {
	if inner, _ := n.Child("child").Literal(); n.Class() == "CAST" && inner == "STRING" && same(n.Child("type_expr").Text("type_name"), kind) {
		n = n.Child("child")
	}
	switch kind, text := n.Literal(); {
	case n.Class() == "PARAMETER":
		return Value{Parameter: n.Text("identifier")}, true
	case kind == "STRING":
		return Value{Literal: msgp.AppendString(nil, text)}, true
	case kind == "INTEGER" || kind == "NUMERIC":
		number, err := codec.FromJSON[codec.Raw]([]byte(text))
		return Value{Literal: number}, err == nil
	}
	return Value{}, false
}

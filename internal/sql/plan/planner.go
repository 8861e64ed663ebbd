package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/sql/tree"
)

// tokenPrefix cannot be guessed, so no statement has it.
var tokenPrefix = "t" + ident.New()

// A Table is what one of a query's references stands for.
type Table struct {
	Schema *table.Schema
	AtHand bool // the node that was asked has all the rows that are to be read
	Given  bool // and no other node has them
}

// Options say what a plan may do. They are comparable.
type Options struct {
	NoLookup    bool // the values cannot be made into keys
	NoBroadcast bool
}

// Env is what planning needs from outside.
type Env struct {
	Options
	Tables []Table // as in [Parsed.Tables]

	Aggregate, Pure map[string]bool // by function

	Print    func(statement []byte) (string, error)
	Describe func(sql string) ([]column.Column, error)
	Rows     func(*table.Schema) (int64, error) // about how many a table has
}

type planner struct {
	*Env
	*reading
	root   tree.Node
	plan   Plan
	inputs []Input // of the final query
	tokens int
}

// errUnsound means that a part of a clever plan does not give what the query's own would.
var errUnsound = errors.New("the plan changes the query's types")

// Plan makes the best plan that DuckDB agrees has the query's own columns.
func (q *Parsed) Plan(env *Env) (*Plan, error) {
	clever, err := q.prepare(env)
	if err != nil {
		return nil, err
	}
	if err := clever.distribute(true); err == nil {
		return clever.detach(), nil
	}
	plain, err := q.prepare(env)
	if err == nil {
		err = plain.distribute(false)
	}
	if err != nil {
		return nil, err
	}
	return plain.detach(), nil
}

// detach returns the plan without pointers into the planner or its leaves, which would keep the trees
// and the caller's statement in memory for as long as the plan.
func (p *planner) detach() *Plan {
	own := func(inputs []Input) {
		for i, in := range inputs {
			if in.Scan != nil {
				inputs[i].Scan = new(*in.Scan)
			}
		}
	}
	own(p.plan.Final.Inputs)
	for _, e := range p.plan.Exchanges {
		own(e.Inputs)
	}
	return new(p.plan)
}

// prepare replaces the tables with tokens, and has DuckDB check the query as if it held them all.
func (q *Parsed) prepare(env *Env) (p *planner, err error) {
	p = &planner{Env: env, root: q.root.Clone()}
	if p.reading, err = read(p.root, nil); err != nil {
		return nil, err
	}
	for _, b := range p.blocks {
		if err := p.keepNames(b, namesTable); err != nil {
			return nil, err
		}
	}
	for _, l := range p.leaves {
		t := env.Tables[l.Table]
		l.schema, l.spread, l.Given = t.Schema, !t.AtHand, t.Given
		l.token, l.alias = p.newToken(), cmp.Or(l.node.Text("alias"), l.name.Table)
		l.node.Rename(l.token)
		l.node["alias"] = l.alias
		p.inputs = append(p.inputs, Input{Token: l.token, Scan: &l.Scan})
	}
	dropIdleStars(p.root)
	if err := p.dropNamespaces(); err != nil {
		return nil, err
	}
	for _, b := range p.blocks {
		b.scope = b.shown(b.node.Child("from_table"))
		b.survey(b.node.Child("from_table"))
		if err := b.expose(); err != nil {
			return nil, err
		}
	}
	for _, l := range p.leaves {
		l.give(l.Columns == nil) // it is no block's
	}
	if err := p.checkViews(); err != nil {
		return nil, err
	}
	p.plan.Final, p.plan.Columns, err = p.query(p.root, p.inputs)
	return p, err
}

func (p *planner) newToken() string {
	p.tokens++
	return fmt.Sprint(tokenPrefix, "_", p.tokens, "_")
}

func (p *planner) print(query tree.Node) (string, error) {
	data, err := tree.Statement(query)
	if err != nil {
		return "", err
	}
	return p.Print(data)
}

// query returns a tree as SQL with those of the inputs that it reads, and its columns.
func (p *planner) query(n tree.Node, inputs []Input) (q Query, columns []column.Column, err error) {
	if q.SQL, err = p.print(n); err != nil {
		return q, nil, err
	}
	var sources []string
	for _, in := range inputs {
		if strings.Contains(q.SQL, in.Token) {
			q.Inputs, sources = append(q.Inputs, in), append(sources, Empty(p.columnsOf(in)))
		}
	}
	columns, err = p.Describe(q.Fill(sources))
	return q, columns, err
}

func (p *planner) columnsOf(in Input) []column.Column {
	if in.Scan == nil {
		return p.plan.Exchanges[in.Exchange].Columns
	}
	return p.Tables[in.Scan.Table].Schema.Pick(in.Scan.Columns)
}

// Empty returns a source that has columns and no rows.
func Empty(columns []column.Column) string {
	nulls := make([]string, len(columns))
	for i, c := range columns {
		nulls[i] = fmt.Sprintf("NULL::%s AS %s", c.Type, column.Quote(c.Name))
	}
	return "(SELECT " + strings.Join(nulls, ", ") + " WHERE false)"
}

// distribute moves work to the owners: whole blocks if it is to be clever, and else single leaves.
func (p *planner) distribute(clever bool) error {
	for _, b := range p.blocks {
		if b.node.Child("sample") == nil {
			p.pushDown(b)
			p.pushFilters(b, b.node.Child("from_table"), p.filters(b, b.node.Child("where_clause")), true)
			if !p.NoLookup {
				b.lookUpJoins(b.node.Child("from_table"), b.equalities(b.node.Child("where_clause")))
			}
		}
	}
	if len(p.leaves) == 1 && !p.leaves[0].Given && !p.NoLookup && p.leaves[0].namesKeys() {
		p.leaves[0].ByKey, p.leaves[0].spread = true, false
	}
	for _, b := range p.blocks {
		if err := p.distributeBlock(b, clever); err != nil {
			return err
		}
	}
	if err := p.gatherAll(p.leaves, "PIVOT and UNPIVOT need all its rows"); err != nil {
		return err
	}
	return p.finish()
}

func (p *planner) finish() (err error) {
	if len(p.plan.Exchanges) > 0 {
		var columns []column.Column
		if p.plan.Final, columns, err = p.query(p.root, p.inputs); err != nil {
			return err
		}
		if !slices.EqualFunc(columns, p.plan.Columns, func(a, b column.Column) bool { return a.Type.String() == b.Type.String() }) {
			return errUnsound
		}
	}
	p.plan.Final.Pick = p.pick(p.root, &p.plan.Final)
	return nil
}

package sql

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/sql/write"
)

// guessLife is how long a plan that rests on the sizes of tables is used.
const guessLife = 10 * time.Second

// A planKey is all that a plan depends on.
type planKey struct {
	text, tables, args string
	catalog            uint64 // its version
	local              bool
	options            plan.Options
}

func (s *selection) makePlan(ctx context.Context) error {
	err := s.findOutline()
	if err != nil {
		return err
	}
	names := make([]statement.Name, len(s.outline.Tables))
	for i, t := range s.outline.Tables {
		names[i] = t.Name
	}
	began := time.Now()
	if s.tables, err = s.resolve(ctx, names, s.recent && len(names) == 1 && s.target == nil); err != nil {
		return err
	}
	if at := slices.Index(names, statement.Name{Table: write.Given}); at >= 0 {
		s.tables[at] = s.tables[at].with(s.given)
	}
	if len(names) == 1 && s.target == nil && s.recent && s.tables[0].Inferred() {
		known, _ := s.schemas.Peek(s.tables[0].cache.Name)
		s.recent = known.value != s.tables[0] || known.made.Before(began)
	} else {
		s.recent = false
	}
	if err = s.choosePlan(ctx); s.recent && (err != nil || !s.byKey()) {
		return errOldShape
	}
	return err
}

func (s *selection) byKey() bool {
	return slices.ContainsFunc(s.plan.Final.Inputs, func(in plan.Input) bool { return in.Scan != nil && in.Scan.ByKey })
}

func (s *selection) choosePlan(ctx context.Context) (err error) {
	key := planKey{text: s.text, args: argTypes(s.args), catalog: s.objects.Version, local: s.query.Local, options: s.options}
	for _, t := range s.tables {
		key.tables += t.fingerprint
	}
	if known, ok := s.plans.Get(key); ok && (!known.value.Guessed || time.Since(known.made) < guessLife) {
		s.plan = known.value
		return nil
	}
	if err := s.parse(); err != nil {
		return err
	}
	defer s.contain(&err)
	e, conn, err := s.engines.connect()
	if err != nil {
		return err
	}
	defer conn.Release()
	functions, err := e.Functions()
	if err != nil {
		return err
	}
	env := &plan.Env{
		Options: s.options, Aggregate: functions.Aggregate, Pure: functions.Pure, Print: e.Print,
		Describe: func(sql string) ([]column.Column, error) { return conn.Describe(ctx, sql, s.args) },
		Rows:     func(t *table.Schema) (int64, error) { return s.count(ctx, &t.Cache) },
	}
	for i, t := range s.tables {
		given := t.foreign != nil || (s.target != nil && s.outline.Tables[i].Table == write.Given)
		env.Tables = append(env.Tables, plan.Table{Schema: t.Schema, Given: given, AtHand: given || t.Cache.Replicated || s.Self.Lone || s.query.Local})
	}
	if s.plan, err = s.parsed.Plan(env); err == nil && ctx.Err() == nil && len(key.text)+len(key.args) <= maxRemembered {
		s.plans.Add(key, dated[*plan.Plan]{s.plan, time.Now()})
	}
	return err
}

// contain, if deferred, makes a panic the statement's error. That is safe only in the planner, which
// changes nothing that others use: a mirror that was left half updated would give wrong rows.
func (s *Service) contain(err *error) {
	if cause := recover(); cause != nil {
		s.Log.Error("the SQL planner has failed", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("the query cannot be planned, which is a bug in Grid: %v", cause)
	}
}

// argTypes is the same for arguments that give a query the same types.
func argTypes(args duck.Args) string {
	var types []byte
	for _, name := range slices.Sorted(maps.Keys(args)) {
		var t codec.Token
		_, _ = t.Read(args[name]) // a malformed one fails in DuckDB
		if types = append(types, byte(t.Kind)); t.Kind == codec.Decimal || t.Kind == codec.List || t.Kind == codec.Map {
			types = append(types, args[name]...)
		}
	}
	return string(types)
}

func (s *Service) count(ctx context.Context, info *cacheop.Info) (int64, error) {
	var total atomic.Int64
	g, ctx := errgroup.WithContext(ctx)
	for partition := range info.Partitions() {
		g.Go(func() error {
			reply, err := s.Router.Call(ctx, &cacheop.Call{Scan: &cacheop.Scan{Cache: info.Ref(), Partition: partition, Measure: true}})
			total.Add(reply.Size.Records)
			return err
		})
	}
	err := g.Wait()
	return total.Load(), err
}

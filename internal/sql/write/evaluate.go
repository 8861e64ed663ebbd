package write

import (
	"context"
	"errors"
	"regexp"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
)

// evaluate returns all that the statement would write now.
func (r *run) evaluate(ctx context.Context) (*writeSet, error) {
	if r.change.OnConflict != nil {
		return r.evaluateUpsert(ctx)
	}
	clash := (*writeSet).requireOneInsert
	if r.change.Sink {
		clash = (*writeSet).keepLast
	}
	writes := r.newWriteSet(clash)
	return writes, r.fill(ctx, writes)
}

func (r *run) fill(ctx context.Context, writes *writeSet) error {
	rows, known := r.literalRows()
	if !known {
		return r.selectWrites(ctx, r.plan.query(r.plan.tableName()), r.plan.steps, nil, writes.add)
	}
	s := &r.plan.steps[0]
	a := newAssigner(r.plan.target, s.columns, nil)
	for _, cells := range rows {
		w, err := r.plan.inserted(s, a, cells)
		if err == nil {
			err = writes.add(w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ungrouped is how DuckDB objects to an aggregate in a generated query, which always selects the entry first.
var ungrouped = regexp.MustCompile(`"[_$]entry" must appear in the GROUP BY`)

// selectWrites runs a query that was made for some steps.
func (r *run) selectWrites(ctx context.Context, query string, steps []step, given []cacheop.State, each func(write) error) error {
	err := r.Select(ctx, query, given, func(columns []column.Column, rows []byte) error {
		d, err := r.plan.decoder(steps, columns)
		if err != nil {
			return err
		}
		return d.decode(rows, each)
	})
	if err != nil && ungrouped.MatchString(err.Error()) {
		return invalid("an aggregate function is not allowed in %s; put it in a subquery", r.change.Verb)
	}
	return err
}

func (r *run) sourceColumns(ctx context.Context) (names []string, err error) {
	probe := plan{change: r.change}
	err = r.Select(ctx, probe.sourceQuery(), nil, func(columns []column.Column, _ []byte) error {
		names = names[:0]
		for _, c := range columns {
			names = append(names, c.Name)
		}
		return nil
	})
	if err == nil && names == nil {
		err = errors.New("the statement's source has no columns")
	}
	return names, err
}

// evaluateUpsert evaluates the rows to insert by themselves, and then looks up their keys. So it never scans the table.
func (r *run) evaluateUpsert(ctx context.Context) (*writeSet, error) {
	kind, clash := cacheop.Get, (*writeSet).requireSame
	if r.change.OnConflict.Verb == statement.Nothing {
		kind, clash = cacheop.Head, (*writeSet).keepFirst
	}
	r.proposed = r.newWriteSet(clash)
	if err := r.fill(ctx, r.proposed); err != nil {
		return nil, err
	}
	existing, err := r.lookUp(ctx, kind, r.proposed.list)
	if err != nil {
		return nil, err
	}
	return r.upsert(ctx, r.proposed.list, existing)
}

// upsert decides what becomes of proposed inserts, given the records that exist.
func (r *run) upsert(ctx context.Context, proposed []write, existing map[string]cacheop.State) (*writeSet, error) {
	writes := r.newWriteSet((*writeSet).requireSame)
	var given []cacheop.State
	for _, w := range proposed {
		var err error
		switch old, exists := existing[w.Entry]; {
		case !exists:
			err = writes.add(w)
		case r.plan.onConflict != nil:
			given = append(given, old, cacheop.State{Key: w.Entry, Value: w.record})
		case w.replace != nil:
			if w, err = w.replace.update(write{Address: w.Address, generation: old.Generation, record: old.Value}, w.replace.cells); err == nil {
				err = writes.add(w)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	// Even without a conflict DO UPDATE is bound, so that a mistake in it shows at once. An empty cache has no columns for that.
	if r.plan.onConflict == nil || (given == nil && r.Target.Empty) {
		return writes, nil
	}
	return writes, r.selectWrites(ctx, r.plan.conflictQuery(), []step{*r.plan.onConflict}, given, writes.add)
}

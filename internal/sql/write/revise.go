package write

import (
	"context"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
)

// revise follows a conflict when it is too late to start afresh. It evaluates the statement again
// for the pending records that have changed. The other writes are as good as they were.
func (r *run) revise(ctx context.Context) error {
	now, err := r.lookUp(ctx, cacheop.Get, r.pending)
	if err != nil {
		return err
	}
	var good, stale []write
	for _, w := range r.pending {
		if w.verb == overwrite || now[w.Entry].Generation == w.generation {
			good = append(good, w)
		} else {
			stale = append(stale, w)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	fresh, err := r.reevaluate(ctx, stale, now)
	if err != nil {
		return err
	}
	for _, w := range stale {
		if again := fresh.find(w.Entry); again != nil {
			good = append(good, *again)
		}
	}
	if r.pending, r.revised = good, true; r.change.Verb == statement.Merge {
		r.taken = now
		return r.checkVacant(ctx)
	}
	return nil
}

func (r *run) reevaluate(ctx context.Context, stale []write, now map[string]cacheop.State) (*writeSet, error) {
	switch {
	case r.onlyInserts():
		return nil, r.duplicate(stale[0].Entry)
	case r.rereadsTarget():
		return nil, r.overtaken(stale[0].Entry, "evaluated again, the statement would read its own writes")
	case r.change.OnConflict != nil:
		proposals := make([]write, len(stale))
		for i, w := range stale {
			proposals[i] = *r.proposed.find(w.Entry)
		}
		return r.upsert(ctx, proposals, now)
	case r.change.Verb == statement.Merge:
		return r.remerge(ctx)
	}
	var given []cacheop.State
	for _, w := range stale {
		if record, exists := now[w.Entry]; exists {
			given = append(given, record)
		}
	}
	fresh := r.newWriteSet((*writeSet).requireSame)
	return fresh, r.selectWrites(ctx, r.plan.query(column.Quote(Given)), r.plan.steps, given, fresh.add)
}

// remerge evaluates a MERGE in full, since any record may decide whether a row of the source is matched.
func (r *run) remerge(ctx context.Context) (*writeSet, error) {
	pending := make(map[string]bool, len(r.done)+len(r.pending))
	for i, w := range slices.Concat(r.pending, r.done) {
		pending[w.Entry] = i < len(r.pending)
	}
	fresh := r.newWriteSet((*writeSet).requireOneInsert)
	return fresh, r.selectWrites(ctx, r.plan.query(r.plan.tableName()), r.plan.steps, nil, func(w write) error {
		switch open, known := pending[w.Entry]; {
		case !known:
			return r.overtaken(w.Entry, "evaluated again, the statement wants this key, which at first it did not")
		case open:
			return fresh.add(w)
		default:
			return nil
		}
	})
}

func (r *run) overtaken(entry, why string) error {
	cache := &r.Target.Cache
	return cacheop.Failf(cacheop.Conflict, "another writer changed table %s meanwhile (key %s): %s", cache.Name, keyOf(cache, entry), why)
}

// rereadsTarget reports whether what would be evaluated again may read the target, other than for
// the rows to change. An upsert's source is not among that: its rows are kept.
func (r *run) rereadsTarget() bool {
	c := r.change
	clauses := []string{c.With, c.Returning, c.Join}
	if c.OnConflict != nil {
		clauses = append(clauses, c.OnConflict.Expressions())
	} else {
		clauses = append(clauses, c.Source, c.Expressions())
	}
	for i := range c.Branches {
		clauses = append(clauses, c.Branches[i].Expressions())
	}
	text := strings.Join(clauses, ", ")
	mentioned := func(name string) bool { return statement.Mentions(text, name) }
	return mentioned(c.Table.Table) || slices.ContainsFunc(r.Synonyms, mentioned)
}

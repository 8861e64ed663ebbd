// Package write carries out INSERT, SINK, UPDATE, DELETE and MERGE. It turns each into a SELECT of
// the rows that change, and commits those by compare-and-set.
//
//   - All is evaluated and checked before the first write, so a statement that fails on its data
//     changes nothing.
//   - A record is written only if it still is what its new value was computed from. Otherwise the
//     statement is evaluated again for it, so concurrent changes are never lost.
//   - A statement never acts on its own writes.
//   - An error after a commit says how far the statement got.
package write

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/wait"
)

// Given is the name, written quoted, of the target table with only the records that a [Selector] is given.
const Given = "$given"

// A Selector runs a SELECT, which may use any of the statement's arguments. It calls each at least
// once, even if there are no rows. Two given records may have one key, and both are rows of [Given].
type Selector func(ctx context.Context, text string, given []cacheop.State, each func(columns []column.Column, rows []byte) error) error

// Config is what a statement runs with.
type Config struct {
	Target *table.Schema
	Args   map[string]codec.Raw // by the names of [statement.Parameters]
	Caches cacheop.Backend
	Select Selector

	// Synonyms are the other names by which a query may read the target's cache: its own, and those of mappings and views.
	Synonyms []string
}

const (
	patience   = 30 * time.Second // with conflicts, since the last commit
	minBackoff = 200 * time.Microsecond
	maxBackoff = 250 * time.Millisecond
)

// A run is one execution of a statement.
type run struct {
	Config
	change *statement.Change
	plan   *plan

	proposed *writeSet                // an upsert's rows, as inserts
	taken    map[string]cacheop.State // the records that were last found in the way of an insert
	returned []page

	done      []write
	pending   []write
	uncertain int  // how many of the pending may have been written
	revised   bool // the writes are not those that returned was computed from
}

// Run carries out a statement, and returns how many records it wrote. If the statement has
// RETURNING, it calls returning at least once, after the last commit.
//
// The error has the code [cacheop.Unknown] if anything was or may have been written.
func Run(ctx context.Context, c *statement.Change, cfg Config, returning func(columns []column.Column, rows []byte) error) (changed int64, err error) {
	r := &run{Config: cfg, change: c}
	if err = r.prepare(ctx); err == nil {
		err = r.persist(ctx)
	}
	if err == nil {
		err = r.report(ctx, returning)
	}
	return int64(len(r.done)), r.withProgress(err)
}

// Query returns the SELECT that finds a statement's changes. Values that the statement takes from
// its source without naming them are left out, since only running it tells what they are.
func Query(c *statement.Change, target *table.Schema) (string, error) {
	p, err := newPlan(c, target, nil)
	if err != nil {
		return "", err
	}
	return p.query(p.tableName()), nil
}

func (r *run) prepare(ctx context.Context) (err error) {
	var source []string
	if needsSourceColumns(r.change) {
		if source, err = r.sourceColumns(ctx); err != nil {
			return err
		}
	}
	r.plan, err = newPlan(r.change, r.Target, source)
	return err
}

// errOvertaken means that an evaluation was out of date before any of it was sent.
var errOvertaken = errors.New("another writer came first")

// persist evaluates and commits until nothing is pending.
func (r *run) persist(ctx context.Context) error {
	var stuck time.Time // since when nothing has been committed
	var backoff time.Duration
	for {
		before, began := len(r.done), time.Now()
		if err := r.attempt(ctx); !errors.Is(err, errOvertaken) {
			return err
		}
		if stuck.IsZero() || len(r.done) > before {
			stuck, backoff = time.Now(), 0
		} else if time.Since(stuck) > patience {
			return cacheop.Failf(cacheop.Conflict, "other writers kept changing the statement's records for %v", patience)
		}
		// A pause much shorter than an attempt would only meet the same rivals again.
		backoff = min(2*max(backoff, time.Since(began), minBackoff), maxBackoff)
		if err := wait.For(ctx, rand.N(backoff)); err != nil {
			return err
		}
	}
}

func (r *run) attempt(ctx context.Context) error {
	evaluate := r.begin
	if len(r.done) > 0 {
		evaluate = r.revise
	}
	if err := evaluate(ctx); err != nil {
		return err
	}
	return r.commit(ctx)
}

// begin evaluates and checks the whole statement.
func (r *run) begin(ctx context.Context) error {
	writes, err := r.evaluate(ctx)
	if err != nil {
		return err
	}
	r.pending = writes.list
	if r.needsVacancyCheck() {
		if err := r.checkVacant(ctx); err != nil {
			return err
		}
	}
	return r.preview(ctx, r.pending)
}

func (r *run) withProgress(err error) error {
	total := len(r.done) + len(r.pending)
	switch {
	case err == nil || len(r.done)+r.uncertain == 0:
		return err
	case r.uncertain == 0:
		return cacheop.Failf(cacheop.Unknown, "the statement stopped with %d of %d records written: %v", len(r.done), total, err)
	default:
		return cacheop.Failf(cacheop.Unknown, "the statement stopped with %d of %d records written, and %d more may have been: %v", len(r.done), total, r.uncertain, err)
	}
}

func invalid(format string, args ...any) error {
	return cacheop.Failf(cacheop.Invalid, format, args...)
}

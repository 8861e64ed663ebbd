package timekeeper

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sqlclient"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

// watchEvery is how soon a statement is stopped once its tick has been replaced.
const watchEvery = 500 * time.Millisecond

var (
	errLost      = errors.New("the node that ran the statement was lost, so it may have been applied, wholly or in part; it is not run again")
	errRedefined = errors.New("the schedule no longer has a statement")
	errWithdrawn = errors.New("the tick was withdrawn")
)

// carryOutStatement takes a running tick that has no run to its end. To stop a statement may leave it
// half applied, so that work outlasts the duty and the term, and goes to the store by itself.
func (f *firing) carryOutStatement(duty context.Context) {
	f.working.Add(1)
	f.wg.Go(func() {
		defer f.working.Add(-1)
		if ending, ok := f.conclude(duty); ok {
			f.noteFailure(f.life, ending)
			ending.Notify = f.Webhook != ""
			f.amend(func(p *cron.Progress) { p.End(f.tick.Number, ending) })
			f.Conn.Announce(f.life, f.Name)
		}
	})
}

// conclude returns how the tick ended, unless that is for another to say.
func (f *firing) conclude(duty context.Context) (_ cron.Ending, ok bool) {
	var mine cron.Claim // none for a statement that only reads, which may be repeated
	if lex.Writes(f.SQL) {
		mine = cron.Claim{Node: f.Self.ID, ID: ident.New()}
	}
	switch tick, ok := f.claim(mine); {
	case !ok:
		return cron.Ending{}, false
	case tick.Claim != mine:
		return cron.Ending{State: cron.Failed, Err: errLost}, f.outlive(duty, tick.Claim.Node)
	case tick.Replaced():
		return cron.Ending{State: cron.Canceled}, true
	case f.SQL == "":
		return cron.Ending{State: cron.Failed, Err: errRedefined}, true
	}
	return f.execute(), true
}

// claim puts a claim on the tick unless it has one, and returns it if it is still running.
func (f *firing) claim(mine cron.Claim) (tick cron.Tick, ok bool) {
	stored := f.amend(func(p *cron.Progress) {
		var running *cron.Tick
		if running, ok = p.Running(f.tick.Number); ok {
			running.Claim = cmp.Or(running.Claim, mine)
			tick = *running
		}
	})
	return tick, ok && stored
}

// amend changes the schedule's progress. It tries until it has, or the schedule or this node is gone.
func (f *firing) amend(change func(*cron.Progress)) (stored bool) {
	for {
		var before, after cron.Progress
		_, err := f.Conn.Store.Plan(f.life, f.Name, time.Now(), func(p cron.Planner) error {
			if p.Progress.Schedule != f.ID {
				return store.ErrNotFound
			}
			before = p.Clone()
			change(p.Progress)
			after = p.Clone()
			return nil
		})
		if err == nil {
			f.countTicks(before, after)
			return true
		}
		if errors.Is(err, store.ErrNotFound) || wait.For(f.life, retryPause) != nil {
			return false
		}
	}
}

// outlive reports whether a node leaves the cluster before the context ends.
func (f *firing) outlive(ctx context.Context, node string) bool {
	for ctx.Err() == nil {
		members, changed := f.Roster.Members()
		if !slices.ContainsFunc(members, func(m cluster.Member) bool { return m.ID == node }) {
			return true
		}
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
	return false
}

func (f *firing) execute() cron.Ending {
	q, err := f.Query(f.scheduled().Time())
	if err != nil {
		return cron.Ending{State: cron.Failed, Err: err}
	}
	ctx, stop := context.WithCancelCause(f.life)
	defer stop(nil)
	f.wg.Go(func() { stop(f.awaitWithdrawal(ctx)) })
	began := time.Now()
	changed, err := sqlclient.Exec(ctx, f.Conn.Router, q)
	ending := cron.Ending{State: cron.Succeeded, Err: err, Duration: time.Since(began), Changed: changed}
	switch {
	case err == nil:
	case !errors.Is(context.Cause(ctx), errWithdrawn):
		ending.State = cron.Failed
	case cacheop.Has(err, cacheop.Unknown):
		ending.State = cron.Canceled
	default:
		ending.State, ending.Err = cron.Canceled, nil
	}
	return ending
}

// awaitWithdrawal returns errWithdrawn when the tick is replaced, or is given up by a node that took
// this one for dead. It asks the store, since that node or another may be leading.
func (f *firing) awaitWithdrawal(ctx context.Context) error {
	for wait.For(ctx, watchEvery) == nil {
		p, err := f.Conn.Store.Progress(ctx, f.Name)
		if tick, ok := p.Running(f.tick.Number); err == nil && p.Schedule == f.ID && (!ok || tick.Replaced()) {
			return errWithdrawn
		}
	}
	return context.Cause(ctx)
}

package sql

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/wait"
)

// patience is how long a partition may be unavailable before the statement fails.
const patience = 30 * time.Second

// These ask for another plan.
var (
	errNoKeys   = errors.New("the values are no keys")
	errTooLarge = errors.New("the rows are too many to broadcast")
	errOldShape = errors.New("the columns must be inferred afresh")
)

// A selection is one try at a query.
type selection struct {
	*session
	text    string
	given   []cacheop.State
	options plan.Options
	recent  bool // inferred columns may be a moment old

	outline plan.Outline
	parsed  *plan.Parsed // nil until it is needed
	tables  []*schema
	plan    *plan.Plan
	gave    bool // rows have been handed over
}

// selectRows runs a query. It is a [write.Selector].
func (s *session) selectRows(ctx context.Context, text string, given []cacheop.State, take each) error {
	sel := &selection{session: s, text: text, given: given, recent: true}
	return sel.persevere(ctx, func() error { return sel.try(ctx, take) })
}

// persevere repeats a try for as long as another plan or another moment may help.
func (s *selection) persevere(ctx context.Context, try func() error) error {
	return s.persist(ctx, func() error {
		for {
			switch err := try(); {
			case s.gave && transient(err):
				return errors.New("the query was cut short: " + err.Error()) // without the code, so that nobody repeats it
			case errors.Is(err, errNoKeys):
				s.options.NoLookup, s.recent = true, false
			case errors.Is(err, errTooLarge):
				s.options.NoBroadcast = true
			case errors.Is(err, errOldShape):
				s.recent = false
			default:
				return err
			}
		}
	})
}

// transient reports whether a query may succeed if it starts over.
func transient(err error) bool {
	return cacheop.Has(err, cacheop.Unavailable) || cacheop.Has(err, cacheop.Replaced)
}

// persist waits out a change of owners, or of a cache's content.
func (s *Service) persist(ctx context.Context, try func() error) error {
	for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := try()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !transient(err) {
			return err
		}
		if time.Since(began) > patience {
			return errors.New(err.Error()) // the client need not wait as long again
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

func (s *selection) try(ctx context.Context, take each) error {
	if err := s.makePlan(ctx); err != nil {
		return err
	}
	here := &site{Service: s.Service, Args: s.args, exchanges: map[int]*spool{}, asked: s}
	defer here.close()
	for _, t := range s.tables {
		here.Tables = append(here.Tables, t.Schema)
	}
	final, err := s.finalTask()
	if err == nil {
		err = s.exchange(ctx, here)
	}
	if err != nil {
		return err
	}
	defer s.trace.finish(here, time.Now())
	return here.run(ctx, []task{final}, func(_ int, columns []column.Column, rows []byte) error {
		s.gave = true
		return take(s.named(columns), rows)
	})
}

// named gives a result the names that the user's own query has.
func (s *selection) named(columns []column.Column) []column.Column {
	named := slices.Clone(columns)
	for i := range named {
		named[i].Name = s.plan.Columns[i].Name
	}
	return named
}

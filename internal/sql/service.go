// Package sql runs SQL statements on a node that stores data.
//
// The node that is asked plans a query, has the owners of partitions run its fragments as jobs, and
// finishes it on the rows that they send. A query gives no row until all its fragments have
// succeeded, so until then it can start over, and a fragment that is run twice counts once.
package sql

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/crew"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/router"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/sql/jobs"
	"github.com/grid/grid/internal/sql/mirror"
	"github.com/grid/grid/internal/sql/plan"
)

const (
	// mirrorLife is how long what was derived from a cache outlasts its last query.
	mirrorLife = 30 * time.Minute

	remembered = 1024 // statements, plans and schemas
)

// Views is the node's partitions.
type Views interface {
	mirror.Views
	Retired(content string) bool
}

// Config is what the service needs from its node.
type Config struct {
	Self       cluster.Member
	Bus        *bus.Bus
	Router     *router.Router
	Dispatcher *dispatch.Dispatcher
	Views      Views
	Connectors *connector.Hub
	Log        *slog.Logger

	Dir      string       // for what does not fit in memory
	Memory   int64        // DuckDB's
	Spill    func() int64 // how much of the disk DuckDB may take
	DiskFull func() error
}

// A Service answers [protocol.Query], and runs the fragments of any node's queries.
type Service struct {
	Config
	ctx  context.Context
	stop context.CancelCauseFunc
	crew crew.Crew

	counters counters

	jobs    *jobs.Keeper
	engines engines
	shapes  mirror.Shapes
	indexes mirror.Indexes
	cursors cursors
	inboxes sync.Map // id → *inbox

	statements *lru.Cache[string, *prepared]
	outlines   *lru.Cache[outlineKey, plan.Outline] // whole trees are hundreds of times the size of their text
	plans      *lru.Cache[planKey, dated[*plan.Plan]]
	schemas    *lru.Cache[string, dated[*schema]] // by cache
}

type dated[T any] struct {
	value T
	made  time.Time
}

var errStopping = cacheop.Failf(cacheop.Unavailable, "the node is stopping")

// New returns a service that listens at the node's address. It opens DuckDB only when a statement needs it.
func New(cfg Config) (*Service, error) {
	s := &Service{Config: cfg}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.engines.Config, s.shapes.Views, s.indexes.Views = &s.Config, cfg.Views, cfg.Views
	s.statements, _ = lru.New[string, *prepared](remembered) // the size is positive
	s.outlines, _ = lru.New[outlineKey, plan.Outline](remembered)
	s.plans, _ = lru.New[planKey, dated[*plan.Plan]](remembered)
	s.schemas, _ = lru.New[string, dated[*schema]](remembered)
	s.crew.Go(s.maintain)
	var err error
	s.jobs, err = jobs.New(jobs.Config{
		Self: cfg.Self, Bus: cfg.Bus, Roster: cfg.Router.Roster, Store: cfg.Router.Store, Caches: cfg.Router, Compile: s.compile, Log: cfg.Log,
	})
	return s, errors.Join(err, protocol.Query.Serve(cfg.Bus, cfg.Self.ID, s.serve), deliver.Serve(cfg.Bus, cfg.Self.ID, s.receive))
}

// StartJobs has the node take its share of jobs, once it has joined, until stop.
func (s *Service) StartJobs() (stop func()) {
	s.jobs.Start()
	return s.jobs.Close
}

// Close cancels the statements and waits for them.
func (s *Service) Close() {
	defer s.Connectors.Close()
	s.stop(errStopping)
	s.crew.Close()
	s.engines.close()
}

// Idle reports whether no statement or job is under way.
func (s *Service) Idle() bool { return s.cursors.count() == 0 && s.jobs.Idle() }

func (s *Service) maintain() {
	stale := func(content string, idle time.Duration) bool { return idle > mirrorLife || s.Views.Retired(content) }
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		s.cursors.expire()
		s.shapes.Sweep(stale)
		s.indexes.Sweep(stale)
		if e := s.engines.opened(); e != nil {
			e.tables.Sweep(s.ctx, stale)
			s.sweepConnections()
		}
	}
}

func (s *Service) sweepConnections() {
	if objects, err := s.Router.Catalog.Objects(s.ctx); err == nil { // the next round tries again
		s.Connectors.Sweep(objects.Connections)
	}
}

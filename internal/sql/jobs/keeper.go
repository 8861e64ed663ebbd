package jobs

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/store"
)

const (
	// reviewEvery is how soon a missed announcement is made up for.
	reviewEvery = 5 * time.Second
	reviewAgain = 500 * time.Millisecond // after a failure

	// closeGrace is how long a node that stops gives its jobs to finish their batches.
	closeGrace = 3 * time.Second
)

const (
	announcements = bus.Topic[struct{}]("sqljobs.changed")
	dismissals    = bus.Method[dismissal, bool]("sqljobs.dismiss")
)

// Config is what a keeper needs from its node.
type Config struct {
	Self    cluster.Member
	Bus     *bus.Bus
	Roster  *cluster.Roster
	Store   *store.Store
	Caches  cacheop.Backend
	Compile Compile
	Log     *slog.Logger
}

// A Keeper carries out the statements about jobs, and runs its node's share of them.
// Names of jobs and snapshots ignore letter case.
type Keeper struct {
	Config
	life    context.Context
	end     context.CancelFunc
	changed chan struct{} // asks for a review

	reviewing     context.Context
	stopReviewing context.CancelFunc
	reviewer      sync.WaitGroup

	mu      sync.Mutex
	runners map[string]*runner // by the job's id
}

// New returns a keeper that runs no job until it is started.
func New(cfg Config) (*Keeper, error) {
	k := &Keeper{Config: cfg, changed: make(chan struct{}, 1), runners: map[string]*runner{}}
	k.life, k.end = context.WithCancel(context.Background())
	k.reviewing, k.stopReviewing = context.WithCancel(k.life)
	err := errors.Join(
		announcements.Listen(k.Bus, bus.All, func(*struct{}) { k.wake() }),
		dismissals.Serve(k.Bus, k.Self.ID, k.serveDismissal),
	)
	if err != nil {
		k.Close()
		return nil, err
	}
	return k, nil
}

// Start has the node, which must have joined the roster, take its share of the jobs.
func (k *Keeper) Start() {
	if !k.Self.ComputeOnly {
		k.reviewer.Go(func() { k.watch(k.reviewing) })
	}
}

// Close leaves the node's jobs to other nodes, or to its next start.
func (k *Keeper) Close() {
	k.stopReviewing()
	k.reviewer.Wait()
	defer k.end()
	defer time.AfterFunc(closeGrace, k.end).Stop()
	runners := k.running()
	for _, r := range runners {
		r.dismiss(store.SQLRunning)
	}
	for _, r := range runners {
		<-r.done
	}
}

// Idle reports whether no job runs on the node.
func (k *Keeper) Idle() bool { return len(k.running()) == 0 }

func (k *Keeper) running() map[string]*runner {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.runners)
}

func (k *Keeper) wake() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

// announce has every node review the jobs.
func (k *Keeper) announce() {
	_ = announcements.Send(k.Bus, bus.All, &struct{}{}) // it always encodes
}

func (k *Keeper) watch(ctx context.Context) {
	for ctx.Err() == nil {
		_, membersChanged := k.Roster.Members()
		pause := reviewEvery
		if err := k.review(ctx); err != nil && ctx.Err() == nil {
			k.Log.Warn("could not review the SQL jobs", "err", err)
			pause = reviewAgain
		}
		select {
		case <-ctx.Done():
		case <-k.changed:
		case <-membersChanged:
		case <-time.After(pause):
		}
	}
}

// review starts the jobs that fall to this node, and stops those that no longer do.
func (k *Keeper) review(ctx context.Context) error {
	runners := k.running()
	if some, err := k.Store.HasSQLJobs(ctx); err != nil || (!some && len(runners) == 0) {
		return err
	}
	all, err := k.Store.SQLJobs(ctx)
	if err != nil {
		return err
	}
	for _, job := range all {
		switch r := runners[job.ID]; {
		case r == nil && k.inherits(job):
			err = errors.Join(err, k.adopt(ctx, job))
		case r != nil && job.Holder != k.Self.ID:
			r.abort()
		case r != nil && k.draining() && !k.isHeir(job):
			r.dismiss(store.SQLRunning)
		}
		delete(runners, job.ID)
	}
	for _, dropped := range runners {
		dropped.abort()
	}
	return err
}

// inherits reports whether this node should start a job that it does not run.
func (k *Keeper) inherits(job store.SQLJob) bool {
	return job.State == store.SQLRunning && (job.Holder == k.Self.ID || (!k.Roster.Alive(job.Holder) && k.isHeir(job)))
}

// isHeir reports whether this node is the first choice for a job. Each job has an order of its own.
func (k *Keeper) isHeir(job store.SQLJob) bool {
	names := k.Roster.Keepers()
	if len(names) == 0 {
		return false
	}
	at := xxhash.Sum64String(job.ID) % uint64(len(names))
	heir, ok := k.Roster.First(slices.Concat(names[at:], names[:at]))
	return ok && heir.ID == k.Self.ID
}

func (k *Keeper) draining() bool {
	self, ok := k.Roster.Find(k.Self.Name)
	return ok && self.Draining
}

func (k *Keeper) adopt(ctx context.Context, job store.SQLJob) error {
	c := k.claim(job)
	if err := c.update(ctx, func(j *store.SQLJob) { j.Holder = k.Self.ID }); errors.Is(err, store.ErrMoved) {
		k.wake()
		return nil
	} else if err != nil {
		return err
	}
	r := k.newRunner(c)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.runners[job.ID] = r
	go func() { // Close waits for r.done
		defer close(r.done)
		r.run()
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.runners, job.ID)
		k.announce()
	}()
	return nil
}

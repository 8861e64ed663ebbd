// Package partition serves the partitions of caches on one node.
//
// A partition's owner is the first live node that holds a replica of its bucket. It keeps a view of
// the bucket, runs operations against that, and appends their changes on the condition that the
// bucket's last sequence is the view's. A stale owner therefore cannot write. It cannot read
// either: each write gives it a lease, counted from when the write was sent, and a new owner waits
// one lease before its first write.
//
// Any other node may keep a view too. It serves a read only after catching up with the owner's
// position and making sure that no overwritten entry has left a hole in its view.
package partition

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/seal"
	"github.com/grid/grid/internal/store"
)

const buildsAtOnce = 4

// Config is what the service needs from its node.
type Config struct {
	Self    cluster.Member
	Dir     string // for views
	Bus     *bus.Bus
	Roster  *cluster.Roster
	Store   *store.Store
	Catalog *catalog.Catalog
	Seals   *seal.Board
	Log     *slog.Logger
}

// A Service holds a node's partitions.
type Service struct {
	Config
	ctx    context.Context
	stop   context.CancelFunc
	wg     sync.WaitGroup
	scans  scans
	builds *semaphore.Weighted

	counters counters

	mu         sync.RWMutex
	partitions map[key]*partition
	throttles  map[string]*throttle // by namespace id
	retired    map[string]time.Time // contents and namespaces, by id; when this node last heard so
}

type key struct {
	namespace string // its id
	bucket    int
}

// New returns a service that listens at the node's address.
func New(cfg Config) (*Service, error) {
	s := &Service{Config: cfg, partitions: map[key]*partition{}, throttles: map[string]*throttle{}, retired: map[string]time.Time{}}
	s.builds = semaphore.NewWeighted(buildsAtOnce)
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.wg.Go(s.maintain)
	return s, errors.Join(
		protocol.CacheRequests.Listen(s.Bus, s.Self.ID, s.receive),
		protocol.Relays.Listen(s.Bus, s.Self.ID, s.receiveRelay),
		protocol.Scan.Serve(s.Bus, s.Self.ID, s.scanRemotely),
		protocol.Forget.Serve(s.Bus, s.Self.ID, s.forget),
		protocol.AskPosition.Serve(s.Bus, s.Self.ID, s.position),
	)
}

// Close finishes the writes that are on their way, and gives up the node's partitions so that their
// next owners need not wait. It may be called again.
func (s *Service) Close() {
	var wg sync.WaitGroup
	for _, p := range s.all() {
		wg.Go(p.close)
	}
	wg.Wait()
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.wg.Wait()
	s.scans.closeAll()
}

// Idle reports whether the node has given up the partitions that others can own, and serves no scan.
func (s *Service) Idle() bool {
	s.scans.mu.Lock()
	idle := len(s.scans.waiting) == 0
	s.scans.mu.Unlock()
	for _, p := range s.all() {
		p.locked(func() { idle = idle && (!p.exact || p.mine()) })
	}
	return idle
}

func (s *Service) spawn(f func()) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.ctx.Err() == nil {
		s.wg.Go(f)
	}
	return s.ctx.Err() == nil
}

func (s *Service) all() []*partition {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.partitions))
}

func (s *Service) partition(ns *store.Namespace, bucket int) *partition {
	k := key{ns.ID, bucket}
	s.mu.RLock()
	p := s.partitions[k]
	s.mu.RUnlock()
	if p != nil {
		return p
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if p = s.partitions[k]; p == nil {
		p = newPartition(s, ns, bucket)
		p.throttle = cmp.Or(s.throttles[ns.ID], &throttle{})
		s.throttles[ns.ID] = p.throttle
		if _, p.closed = s.retired[ns.ID]; !p.closed {
			s.partitions[k] = p
		}
	}
	return p
}

func (s *Service) isRetired(content string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, retired := s.retired[content]
	return retired
}

// forget serves [protocol.Forget].
func (s *Service) forget(_ context.Context, news protocol.CatalogNews) (struct{}, error) {
	if news.Owners && !s.Self.Lone { // owners that have yet to claim their partitions would hold up the first requests
		s.spawn(func() { s.discover(); s.tendAll() })
	}
	if news.Objects {
		s.Catalog.ForgetObjects()
	}
	s.Catalog.Forget(news.Cache)
	s.retire(news.Content, news.Namespace)
	return struct{}{}, nil
}

// retire drops the views of contents and namespaces, given by their ids.
func (s *Service) retire(ids ...string) {
	s.mu.Lock()
	now := time.Now()
	maps.DeleteFunc(s.retired, func(_ string, heard time.Time) bool { return now.Sub(heard) > store.RetiredFor })
	ids = slices.DeleteFunc(ids, func(id string) bool {
		_, known := s.retired[id]
		s.retired[id] = now
		delete(s.throttles, id)
		return known || id == ""
	})
	if delete(s.retired, ""); len(ids) > 0 {
		s.Seals.BreakAll()
	}
	s.mu.Unlock()
	for _, p := range s.all() {
		for _, id := range ids {
			p.dropTable(id)
		}
		if slices.Contains(ids, p.ns.ID) {
			s.mu.Lock()
			delete(s.partitions, key{p.ns.ID, p.index})
			s.mu.Unlock()
			s.spawn(p.close)
		}
	}
}

var errStopping = cacheop.Failf(cacheop.Unavailable, "the node is stopping")

package partition

import (
	"context"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
)

// A request is one that has been matched to its partition.
type request struct {
	*cacheop.Request
	partition *partition
	targets   []cacheop.Target
	respond   func(cacheop.Response)
}

func (r *request) fail(err error, code cacheop.Code) {
	r.respond(cacheop.Response{Failure: cacheop.AsFailure(err, code)})
}

func (s *Service) receive(m *protocol.CacheRequest) {
	s.Handle(m.Request, func(response cacheop.Response) {
		_ = protocol.CacheResponses.Send(s.Bus, m.From, &protocol.CacheResponse{ID: m.ID, Response: response}) // it always encodes
	})
}

// Handle serves a request without blocking. It calls respond once, at once if it can.
func (s *Service) Handle(asked *cacheop.Request, respond func(cacheop.Response)) {
	s.counters.noteRequest(asked)
	r := &request{Request: asked, respond: respond}
	recent := func(ref cacheop.Ref) (*catalog.Cache, error) { return s.Catalog.Recent(ref), nil }
	if err := s.resolve(r, recent); err != nil {
		r.fail(err, cacheop.Invalid)
		return
	}
	if r.partition != nil && r.serveAtOnce() {
		return
	}
	if !s.spawn(func() { s.serveSlowly(s.ctx, r) }) {
		r.fail(errStopping, cacheop.Unavailable)
	}
}

// resolve sets the request's partition, unless find knows no cache for one of its references.
func (s *Service) resolve(r *request, find func(cacheop.Ref) (*catalog.Cache, error)) error {
	var first *catalog.Cache
	r.targets = make([]cacheop.Target, len(r.Caches))
	for i, ref := range r.Caches {
		cache, err := find(ref)
		if cache == nil {
			return err
		}
		if i == 0 {
			first = cache
		}
		if cache.Space.ID != first.Space.ID || cache.Replicated != first.Replicated {
			return cacheop.Failf(cacheop.Invalid, "caches %s and %s are not stored together", first.Name, cache.Name)
		}
		if r.targets[i] = (cacheop.Target{Content: ref.Content, TTL: cache.Namespace.TTL}); ref.Content == "" {
			r.targets[i].Content = cache.Content
		}
	}
	if first == nil || r.Partition < 0 || r.Partition >= first.Partitions() || !r.wellFormed() {
		return cacheop.Failf(cacheop.Invalid, "the request is malformed")
	}
	r.partition = s.partition(first.Space, first.Bucket(r.Partition))
	return nil
}

func (r *request) wellFormed() bool {
	for i := range r.Ops {
		if c := r.Ops[i].Cache; c < 0 || c >= len(r.Caches) {
			return false
		}
	}
	return r.changes() <= limit.Writes+1
}

// changes returns how many the request makes at most.
func (r *request) changes() (n int) {
	for i := range r.Ops {
		if r.Ops[i].Writes() {
			n++
		}
	}
	if r.Receipt != nil || r.Ticket != 0 {
		n++
	}
	return n
}

func (r *request) serveAtOnce() bool {
	if r.Writes() {
		r.partition.enqueue(r)
		return true
	}
	var response cacheop.Response
	if !r.partition.viewIfLeased(func() { response = r.run(r.partition.draft()) }) {
		return false
	}
	r.respond(response)
	return true
}

func (s *Service) serveSlowly(ctx context.Context, r *request) {
	if r.partition == nil {
		if err := s.resolve(r, func(ref cacheop.Ref) (*catalog.Cache, error) { return s.Catalog.Current(ctx, ref) }); err != nil {
			r.fail(err, cacheop.Unavailable)
			return
		}
	}
	if r.serveAtOnce() {
		return
	}
	var response cacheop.Response
	if err := r.partition.view(ctx, func() { response = r.run(r.partition.draft()) }); err != nil {
		r.fail(err, cacheop.Unavailable)
		return
	}
	r.respond(response)
}

// run needs the partition's lock for reading.
func (r *request) run(d *cacheop.Draft) cacheop.Response {
	for i, target := range r.targets {
		if !r.partition.service.isRetired(target.Content) {
			continue
		}
		code := cacheop.Replaced
		if r.Caches[i].Content == "" {
			code = cacheop.Unavailable // sent again, it finds the cache's new content
		}
		return cacheop.Response{Failure: &cacheop.Failure{Code: code}}
	}
	return d.Run(r.Request, r.targets)
}

// draft needs the partition's lock for reading, for as long as it runs requests.
func (p *partition) draft() *cacheop.Draft {
	return &cacheop.Draft{Position: p.position, Now: time.Now().UnixMilli(), Read: p.read}
}

package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/viewfile"
)

const (
	beginsAtOnce = 16
	pagesAtOnce  = 4

	// pageTimeout ends the wait for a page that was lost with a node on its way.
	pageTimeout = 20 * time.Second
)

// A namespaceTake reads the caches of a namespace as the catalog had them at one moment.
//
// It begins the scans of all partitions and then looks at the catalog again. If that is the same,
// each scan has all of the partition's caches, and nothing that is cleared, replaced or dropped
// later can affect it. So only a change within those few milliseconds costs another take.
type namespaceTake struct {
	*saver
	name       string
	caches     []cacheop.Info
	partitions []*partitionTake
}

// A partitionTake reads one partition of the caches that are stored together.
type partitionTake struct {
	caches []cacheop.Info
	number int

	scan  *cacheop.JointScan
	taken map[string]*share // by content
	done  bool
}

// A share is what one partition has of one cache.
type share struct {
	info    *cacheop.Info
	part    *part
	records int64
}

func (s *saver) saveNamespaces(ctx context.Context) error {
	namespaces, err := s.conn.Store.Namespaces(ctx)
	if err != nil {
		return err
	}
	for _, ns := range namespaces {
		t := &namespaceTake{saver: s, name: ns.Name}
		if err := retake(ctx, fmt.Sprintf("namespace %q", ns.Name), func() error { return t.take(ctx) }); err != nil {
			return err
		}
		t.enter(ns.Namespace)
	}
	return nil
}

// take reads the partitions that earlier takes have not, or all of them if the caches have changed.
func (t *namespaceTake) take(ctx context.Context) error {
	if _, err := t.lookAtCatalog(ctx); err != nil {
		return err
	}
	pending := slices.DeleteFunc(slices.Clone(t.partitions), func(p *partitionTake) bool { return p.done })
	defer closeScans(ctx, pending)

	beginErr := each(pending, beginsAtOnce, func(p *partitionTake) error { return p.begin(ctx, t.conn.Router) })
	switch changed, err := t.lookAtCatalog(ctx); {
	case err != nil:
		return err
	case changed:
		return errChanged
	case beginErr != nil:
		return beginErr
	}
	// The partitions take turns, so that no scan expires while it waits,
	// and so that a restore can write to many at once.
	turns := semaphore.NewWeighted(pagesAtOnce)
	return each(pending, len(pending), func(p *partitionTake) error { return p.read(ctx, t.archive, turns) })
}

// each calls do for all partitions, whatever becomes of the others, and returns the first error.
func each(partitions []*partitionTake, atOnce int, do func(*partitionTake) error) error {
	var g errgroup.Group
	g.SetLimit(atOnce)
	for _, p := range partitions {
		g.Go(func() error { return do(p) })
	}
	return g.Wait()
}

// lookAtCatalog starts afresh if the namespace's caches have changed. A content is never used
// twice, so a cache that has the same one at two looks has had it in between.
func (t *namespaceTake) lookAtCatalog(ctx context.Context) (changed bool, err error) {
	caches, err := t.conn.Store.Caches(ctx)
	caches = slices.DeleteFunc(caches, func(c cacheop.Info) bool { return c.Namespace.Name != t.name })
	if err != nil || slices.EqualFunc(caches, t.caches, func(a, b cacheop.Info) bool { return a.Content == b.Content }) {
		return false, err
	}
	t.caches, t.partitions = caches, nil
	for _, replicated := range []bool{false, true} {
		together := slices.DeleteFunc(slices.Clone(caches), func(c cacheop.Info) bool { return c.Replicated != replicated })
		for number := 0; len(together) > 0 && number < together[0].Partitions(); number++ {
			t.partitions = append(t.partitions, &partitionTake{caches: together, number: number})
		}
	}
	return true, nil
}

// enter adds what was taken to the index.
func (t *namespaceTake) enter(ns cacheop.Namespace) {
	for _, info := range t.caches {
		saved := savedCache{Name: info.Name, Config: info.Config, Table: info.Table}
		for _, p := range t.partitions {
			if s := p.taken[info.Content]; s != nil && s.records > 0 {
				saved.Records, saved.Parts = saved.Records+s.records, append(saved.Parts, *s.part)
			}
		}
		t.index.Caches = append(t.index.Caches, saved)
		ns = info.Namespace // it may have been made again since it was listed
	}
	t.index.Namespaces = append(t.index.Namespaces, ns)
}

func (p *partitionTake) begin(ctx context.Context, b cacheop.Backend) (err error) {
	p.scan, err = cacheop.BeginJointScan(ctx, b, p.caches, p.number)
	return err
}

func closeScans(ctx context.Context, partitions []*partitionTake) {
	var wg sync.WaitGroup
	for _, p := range partitions {
		if p.scan != nil {
			wg.Go(func() { p.scan.Close(ctx) })
		}
	}
	wg.Wait()
}

func (p *partitionTake) read(ctx context.Context, a *archive, turns *semaphore.Weighted) error {
	p.taken = map[string]*share{}
	for p.scan.More() {
		if err := turns.Acquire(ctx, 1); err != nil {
			return err
		}
		err := p.readPage(ctx, a)
		if turns.Release(1); err != nil {
			return err
		}
	}
	p.done = true
	return nil
}

func (p *partitionTake) readPage(ctx context.Context, a *archive) error {
	ctx, cancel := context.WithTimeoutCause(ctx, pageTimeout, errors.New("a node did not answer"))
	defer cancel()
	content, page, err := p.scan.Next(ctx)
	if err != nil {
		return setback{err}
	}
	if len(page.Data) == 0 {
		return nil
	}
	if p.taken[content] == nil {
		i := slices.IndexFunc(p.caches, func(c cacheop.Info) bool { return c.Content == content })
		if i < 0 {
			return errors.New("a node sent records of a cache that was not asked for")
		}
		p.taken[content] = &share{info: &p.caches[i], part: a.newPart()}
	}
	return p.taken[content].add(a, page)
}

func (s *share) add(a *archive, page viewfile.Page) error {
	records, err := codec.For[savedRecord]()
	piece := make([]byte, 0, len(page.Data))
	var record viewfile.Record
	var saved savedRecord
	for ; err == nil && page.Next(&record); s.records++ {
		saved = savedRecord{s.info.AppendKey(saved.Key[:0], record.Key), record.Value, record.Expires}
		piece, err = records.Append(piece, &saved)
	}
	if err := errors.Join(err, page.Err()); err != nil {
		return err
	}
	return a.add(s.part, piece)
}

package partition

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/view"
	"github.com/grid/grid/internal/viewfile"
)

const (
	pageBytes = 256 << 10

	// pageTime bounds the search for a filter's next matches, well within the asker's patience.
	pageTime = time.Second

	cursorLife = 10 * time.Minute
	linkLife   = time.Minute
)

// scanRemotely serves [protocol.Scan]. A failure travels in the reply, to keep its code.
func (s *Service) scanRemotely(ctx context.Context, scan *cacheop.Scan) (cacheop.Reply, error) {
	reply, err := s.Scan(ctx, scan, false)
	reply.Failure = cacheop.AsFailure(err, cacheop.Invalid)
	return reply, nil
}

// Scan takes a scan one step. An asker on this machine may get the view's file to read for itself.
func (s *Service) Scan(ctx context.Context, scan *cacheop.Scan, local bool) (reply cacheop.Reply, err error) {
	if scan.Cursor.ID != 0 {
		reader := s.scans.take(scan.Cursor.ID)
		if reader == nil {
			return reply, errors.New("the scan was left waiting for too long")
		}
		return s.nextPage(scan, reader)
	}
	if reply, err = s.begin(ctx, scan); err != nil || reply.Snapshot == nil {
		return reply, err
	}
	if path := reply.Snapshot.Path; local {
		time.AfterFunc(linkLife, func() { _ = os.Remove(path) }) // in case the asker dies before it opens the file
		return reply, nil
	}
	reader, err := reply.Snapshot.Open()
	if err != nil {
		return cacheop.Reply{}, err
	}
	return s.nextPage(scan, reader)
}

func (s *Service) begin(ctx context.Context, scan *cacheop.Scan) (reply cacheop.Reply, err error) {
	cache, err := s.Catalog.Current(ctx, scan.Cache)
	if err != nil {
		return reply, cacheop.AsFailure(err, cacheop.Unavailable)
	}
	if err := scan.Filter.Validate(); err != nil {
		return reply, err
	}
	if scan.Partition < 0 || scan.Partition >= cache.Partitions() {
		return reply, cacheop.Failf(cacheop.Invalid, "cache %s has no partition %d", cache.Name, scan.Partition)
	}
	p, content := s.partition(cache.Space, cache.Bucket(scan.Partition)), cmp.Or(scan.Cache.Content, cache.Content)
	viewErr := p.view(ctx, func() {
		switch table := p.tables[content]; {
		case scan.Cache.Content == "" && s.isRetired(content):
			err = &cacheop.Failure{Code: cacheop.Unavailable} // asked again, it finds the new content
		case s.isRetired(content):
			err = &cacheop.Failure{Code: cacheop.Replaced}
		case table != nil:
			reply, err = open(scan, table, p.position)
		}
	})
	if viewErr != nil {
		return reply, cacheop.AsFailure(viewErr, cacheop.Unavailable)
	}
	if err == nil && content != cache.Content {
		err = s.checkContent(ctx, scan.Cache)
	}
	return reply, err
}

// checkContent catches content that was retired before this node could be told.
func (s *Service) checkContent(ctx context.Context, ref cacheop.Ref) error {
	cache, err := s.Catalog.Read(ctx, ref)
	if err == nil && cache.Content != ref.Content {
		return &cacheop.Failure{Code: cacheop.Replaced}
	}
	return err
}

func open(scan *cacheop.Scan, table *view.Table, position uint64) (reply cacheop.Reply, err error) {
	now := time.Now().UnixMilli()
	switch {
	case scan.Measure:
		reply.Size = cacheop.Size{Records: int64(table.Len()), Bytes: table.Bytes()}
	case scan.Group != "":
		for record := range table.Group(cacheop.FirstPart(scan.Group)) {
			if err == nil && !record.Expired(now) {
				err = scan.Sift(&reply.Page, record)
			}
		}
	default:
		snapshot, err := table.Snapshot(position, now)
		return cacheop.Reply{Snapshot: &snapshot}, err
	}
	return reply, err
}

func (s *Service) nextPage(scan *cacheop.Scan, reader *viewfile.Reader) (reply cacheop.Reply, err error) {
	for began := time.Now(); err == nil && !scan.Close; {
		if len(reply.Page.Data) >= pageBytes || time.Since(began) > pageTime {
			reply.Cursor = cacheop.Cursor{Node: s.Self.ID, ID: s.scans.put(reader)}
			return reply, nil
		}
		var page viewfile.Page
		if page, err = reader.Next(); err == nil {
			err = scan.SiftPage(&reply.Page, page)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return reply, errors.Join(err, reader.Close())
}

// scans holds the readers of remote scans between their pages. Each page gets a new id, so a page
// that is lost on the way cannot be skipped by asking again.
type scans struct {
	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]cursor
}

type cursor struct {
	reader *viewfile.Reader
	since  time.Time
}

func (ss *scans) put(reader *viewfile.Reader) uint64 {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.waiting == nil {
		ss.waiting = map[uint64]cursor{}
	}
	ss.lastID++
	ss.waiting[ss.lastID] = cursor{reader, time.Now()}
	return ss.lastID
}

func (ss *scans) take(id uint64) *viewfile.Reader {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	defer delete(ss.waiting, id)
	return ss.waiting[id].reader
}

func (ss *scans) expire()   { ss.closeOlder(cursorLife) }
func (ss *scans) closeAll() { ss.closeOlder(-1) }

func (ss *scans) closeOlder(age time.Duration) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for id, c := range ss.waiting {
		if time.Since(c.since) > age {
			_ = c.reader.Close() // only read
			delete(ss.waiting, id)
		}
	}
}

package partition

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/view"
	"github.com/grid/grid/internal/viewfile"
)

const linkLife = time.Minute

// scanRemotely serves [protocol.Scan]. A failure travels in the reply, to keep its code.
func (s *Service) scanRemotely(ctx context.Context, scan *cacheop.Scan) (cacheop.Reply, error) {
	reply, err := s.Scan(ctx, scan, false)
	reply.Failure = cacheop.AsFailure(err, cacheop.Invalid)
	return reply, nil
}

// Scan takes a scan one step. An asker on this machine may get the view's file to read for itself.
func (s *Service) Scan(ctx context.Context, scan *cacheop.Scan, local bool) (reply cacheop.Reply, err error) {
	if scan.Cursor.ID != 0 {
		left := s.scans.take(scan.Cursor.ID)
		if left == nil {
			return reply, errors.New("the scan was left waiting for too long")
		}
		return s.nextPage(scan, left)
	}
	if len(scan.Contents) > 0 {
		return s.beginJoint(ctx, scan)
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
	return s.nextPage(scan, readings{{Reader: reader}})
}

// scanned checks a scan, and returns what it reads.
func (s *Service) scanned(ctx context.Context, scan *cacheop.Scan) (*catalog.Cache, *partition, error) {
	cache, err := s.Catalog.Current(ctx, scan.Cache)
	if err != nil {
		return nil, nil, cacheop.AsFailure(err, cacheop.Unavailable)
	}
	if scan.Partition < 0 || scan.Partition >= cache.Partitions() {
		return nil, nil, cacheop.Failf(cacheop.Invalid, "cache %s has no partition %d", cache.Name, scan.Partition)
	}
	return cache, s.partition(cache.Space, cache.Bucket(scan.Partition)), scan.Filter.Validate()
}

func (s *Service) begin(ctx context.Context, scan *cacheop.Scan) (reply cacheop.Reply, err error) {
	cache, p, err := s.scanned(ctx, scan)
	if err != nil {
		return reply, err
	}
	content := cmp.Or(scan.Cache.Content, cache.Content)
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

// beginJoint takes the snapshots of a [cacheop.JointScan] under one look at the view.
func (s *Service) beginJoint(ctx context.Context, scan *cacheop.Scan) (reply cacheop.Reply, err error) {
	_, p, err := s.scanned(ctx, scan)
	if err != nil {
		return reply, err
	}
	var all readings
	if viewErr := p.view(ctx, func() { all, err = p.openAll(scan.Contents) }); viewErr != nil {
		return reply, cacheop.AsFailure(viewErr, cacheop.Unavailable)
	}
	reply.Cursor = s.keep(all)
	return reply, err
}

// openAll needs the lock for reading.
func (p *partition) openAll(contents []string) (all readings, err error) {
	now := time.Now().UnixMilli()
	for _, content := range contents {
		table := p.tables[content]
		if table == nil {
			continue
		}
		var reader *viewfile.Reader
		snapshot, err := table.Snapshot(p.position, now)
		if err == nil {
			reader, err = snapshot.Open()
		}
		if err != nil {
			all.close()
			return nil, err
		}
		all = append(all, reading{reader, content})
	}
	return all, nil
}

func (s *Service) nextPage(scan *cacheop.Scan, left readings) (reply cacheop.Reply, err error) {
	if !scan.Close {
		reply.Content, err = left[0].content, left[0].fill(&reply.Page, scan)
	}
	switch {
	case errors.Is(err, io.EOF):
		left[:1].close()
		left = left[1:]
	case err != nil || scan.Close:
		left.close()
		return reply, err
	}
	reply.Cursor = s.keep(left)
	return reply, nil
}

// keep returns the cursor of what a scan has left to read, if there is anything.
func (s *Service) keep(left readings) cacheop.Cursor {
	if len(left) == 0 {
		return cacheop.Cursor{}
	}
	return cacheop.Cursor{Node: s.Self.ID, ID: s.scans.put(left)}
}

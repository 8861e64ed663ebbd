package partition

import (
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/viewfile"
)

const (
	pageBytes = 256 << 10

	// pageTime bounds the search for a filter's next matches, well within the asker's patience.
	pageTime = time.Second

	cursorLife = 10 * time.Minute
)

// A reading is an open snapshot.
type reading struct {
	*viewfile.Reader
	content string // in a joint scan
}

// fill adds what a scan wants to a page, until that is worth sending. At the end it returns [io.EOF].
func (r reading) fill(into *viewfile.Page, scan *cacheop.Scan) error {
	for began := time.Now(); len(into.Data) < pageBytes && time.Since(began) <= pageTime; {
		page, err := r.Next()
		if err == nil {
			err = scan.SiftPage(into, page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readings is what a scan has left to read, in order.
type readings []reading

func (rs readings) close() {
	for _, r := range rs {
		_ = r.Close() // only read
	}
}

// scans holds the readings of remote scans between their pages. Each page gets a new id, so a page
// that is lost on the way cannot be skipped by asking again.
type scans struct {
	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]cursor
}

type cursor struct {
	left  readings
	since time.Time
}

func (ss *scans) put(left readings) uint64 {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.waiting == nil {
		ss.waiting = map[uint64]cursor{}
	}
	ss.lastID++
	ss.waiting[ss.lastID] = cursor{left, time.Now()}
	return ss.lastID
}

func (ss *scans) take(id uint64) readings {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	defer delete(ss.waiting, id)
	return ss.waiting[id].left
}

func (ss *scans) expire()   { ss.closeOlder(cursorLife) }
func (ss *scans) closeAll() { ss.closeOlder(-1) }

func (ss *scans) closeOlder(age time.Duration) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for id, c := range ss.waiting {
		if time.Since(c.since) > age {
			c.left.close()
			delete(ss.waiting, id)
		}
	}
}

package partition

import (
	"sync/atomic"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/tally"
)

// Stats is about a node's partitions, and what it has been asked to do with them.
type Stats struct {
	Owned         int
	Reads, Writes int64           // operations on records
	Commits       tally.Histogram // of batches of writes
	FailedCommits int64
}

type counters struct {
	reads, writes, failedCommits atomic.Int64
	commits                      tally.Durations
}

// Stats returns the figures as they are now.
func (s *Service) Stats() Stats {
	c := &s.counters
	stats := Stats{Reads: c.reads.Load(), Writes: c.writes.Load(), Commits: c.commits.Read(), FailedCommits: c.failedCommits.Load()}
	for _, p := range s.all() {
		if p.index < p.ns.Partitions && p.mine() {
			stats.Owned++
		}
	}
	return stats
}

func (c *counters) noteRequest(r *cacheop.Request) {
	var writes int64
	for i := range r.Ops {
		if r.Ops[i].Writes() {
			writes++
		}
	}
	if writes > 0 {
		c.writes.Add(writes)
	}
	if reads := int64(len(r.Ops)) - writes; reads > 0 {
		c.reads.Add(reads)
	}
}

// noteCommit takes no time to mean that there was nothing to commit.
func (c *counters) noteCommit(took time.Duration, failure *cacheop.Failure) {
	if failure != nil {
		c.failedCommits.Add(1)
	} else if took > 0 {
		c.commits.Add(took)
	}
}

package coordinator

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

const (
	feedBytes    = 512 << 10
	feedWait     = 2 * time.Second // well within a worker's patience with a question
	journalBytes = 4 << 20
)

// A ledger holds a run's job list and every result so far, for a reduce that may have to start
// over and for the journal.
type ledger struct {
	mu      sync.Mutex
	spool   spool
	jobs    *protocol.JobList
	places  []place // by job; empty until it is done, since any value takes a byte
	arrival []int   // jobs as they finished
	arrived chan struct{}

	// What the journal lacks.
	listCounters map[string]int64
	listSaved    bool
	saved        int // of arrival
	counters     map[int]map[string]int64
}

func newLedger(scratch string) *ledger {
	return &ledger{spool: spool{dir: scratch}, counters: map[int]map[string]int64{}}
}

func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spool.close()
}

func (l *ledger) listed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.jobs != nil
}

// list sets the jobs, with the counters of the split that made them.
func (l *ledger) list(jobs protocol.JobList, counters map[string]int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs, l.listCounters, l.places = &jobs, counters, make([]place, len(jobs.Args))
}

func (l *ledger) state() (jobs protocol.JobList, done []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return *l.jobs, slices.Clone(l.arrival)
}

func (l *ledger) add(result protocol.Result) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.places[result.Index], err = l.spool.append(result.Value); err != nil {
		return err
	}
	l.arrival = append(l.arrival, result.Index)
	if result.Counters != nil {
		l.counters[result.Index] = result.Counters
	}
	if l.arrived != nil {
		close(l.arrived)
		l.arrived = nil
	}
	return nil
}

func (l *ledger) result(job int) (codec.Raw, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spool.read(l.places[job])
}

// feed returns results from a position on, in job order or as they arrived.
// It waits a while if there are none yet.
func (l *ledger) feed(ctx context.Context, from int, unordered bool) (protocol.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, feedWait)
	defer cancel()
	for {
		answer, arrived, err := l.ready(from, unordered)
		if arrived == nil {
			return answer, err
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return answer, nil
		}
	}
}

// ready returns what feed can answer now, or else a channel to wait on.
func (l *ledger) ready(from int, unordered bool) (answer protocol.Answer, arrived <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := from
	for size := 0; next < len(l.arrival) && size < feedBytes; next++ {
		job := next
		if unordered {
			job = l.arrival[next]
		}
		if l.places[job].size == 0 {
			break
		}
		value, err := l.spool.read(l.places[job])
		if err != nil {
			return answer, nil, err
		}
		answer.Results, size = append(answer.Results, value), size+len(value)
	}
	if answer.Last = next == len(l.places); answer.Last || next > from {
		return answer, nil, nil
	}
	if l.arrived == nil {
		l.arrived = make(chan struct{})
	}
	return answer, l.arrived, nil
}

func (l *ledger) unsaved() (entry store.JournalEntry, ok bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.listSaved {
		return store.JournalEntry{Jobs: l.jobs, Counters: l.listCounters}, l.jobs != nil, nil
	}
	size := 0
	for _, job := range l.arrival[l.saved:] {
		value, err := l.spool.read(l.places[job])
		if err != nil {
			return entry, false, err
		}
		entry.Results = append(entry.Results, protocol.Result{Index: job, Value: value, Counters: l.counters[job]})
		if size += journalSize(value); size >= journalBytes {
			break
		}
	}
	return entry, len(entry.Results) > 0, nil
}

func (l *ledger) markSaved(entry store.JournalEntry) (more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listSaved = true
	l.saved += len(entry.Results)
	size := 0
	for _, result := range entry.Results {
		delete(l.counters, result.Index)
		size += journalSize(result.Value)
	}
	return entry.Jobs != nil || size >= journalBytes
}

func journalSize(value codec.Raw) int {
	return len(value) + 16
}

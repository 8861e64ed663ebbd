package coordinator

import (
	"slices"
	"sync"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/store"
)

// A shuffleState is how far a keyed run has come: the latest result of each mapper, and the work of
// the reducers on exactly those. A result without a value is yet to come.
type shuffleState struct {
	reads   *protocol.JobList
	mapped  []protocol.Result
	holders []string // the id of the node with each mapper's output

	ranges  []shuffle.Range // nil until the reducers are planned
	reduced []protocol.Result
}

// A shuffleBook changes only by journal entries, so a coordinator that replays any beginning of the
// journal is in a state that an earlier one was in. Only the run's own goroutine touches that state.
type shuffleBook struct {
	shuffleState

	mu      sync.Mutex
	pending []store.JournalEntry
	sealed  bool // the first of them is being written
}

func (s *shuffleState) apply(entry store.JournalEntry) {
	switch {
	case entry.Jobs != nil:
		s.reads = entry.Jobs
		s.mapped, s.holders = make([]protocol.Result, len(s.reads.Args)), make([]string, len(s.reads.Args))
	case len(entry.Holders) > 0:
		s.ranges, s.reduced = nil, nil // output that is made again may differ from what the reducers read
		for i, result := range entry.Results {
			s.mapped[result.Index], s.holders[result.Index] = result, entry.Holders[i]
		}
	case len(entry.Ranges) > 0:
		s.ranges, s.reduced = entry.Ranges, make([]protocol.Result, len(entry.Ranges))
	default:
		for _, result := range entry.Results {
			s.reduced[result.Index] = result
		}
	}
}

// outputs returns what each mapper has made. It fails unless all are done.
func (s *shuffleState) outputs() (outputs []protocol.MapOutput, err error) {
	outputs = make([]protocol.MapOutput, len(s.mapped))
	for j := 0; j < len(outputs) && err == nil; j++ {
		outputs[j], err = codec.Unmarshal[protocol.MapOutput](s.mapped[j].Value)
	}
	return outputs, err
}

func (s *shuffleState) badRecords() (n int64) {
	for _, result := range s.mapped {
		n += result.Counters[protocol.BadRecords]
	}
	return n
}

// note applies an entry and queues it, as part of the one before if both are results of one stage.
func (b *shuffleBook) note(entry store.JournalEntry) {
	b.apply(entry)
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.pending); n > 1 || (n == 1 && !b.sealed) {
		if last := &b.pending[n-1]; last.Results != nil && entry.Results != nil && (last.Holders == nil) == (entry.Holders == nil) {
			last.Results, last.Holders = append(last.Results, entry.Results...), append(last.Holders, entry.Holders...)
			return
		}
	}
	b.pending = append(b.pending, entry)
}

func (b *shuffleBook) restore(entry store.JournalEntry) error {
	b.apply(entry)
	return nil
}

func (b *shuffleBook) unsaved() (entry store.JournalEntry, ok bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sealed = len(b.pending) > 0; b.sealed {
		entry = b.pending[0]
	}
	return entry, b.sealed, nil
}

func (b *shuffleBook) markSaved(store.JournalEntry) (more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending, b.sealed = slices.Delete(b.pending, 0, 1), false
	return len(b.pending) > 0
}

// finished returns the jobs that have a result.
func finished(results []protocol.Result) (jobs []int) {
	for j, result := range results {
		if result.Value != nil {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

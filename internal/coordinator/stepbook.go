package coordinator

import (
	"cmp"
	"slices"
	"sync"

	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

// A stepBook is what a flow has done, in order. A run is in the journal before it is submitted, so a
// coordinator that has been replaced starts none, and none is forgotten. A failure is there before
// the flow hears of it, so every attempt hears the same.
type stepBook struct {
	mu      sync.Mutex
	facts   []store.FlowStep
	byKey   map[string]stepEntry
	asked   []string        // the keys, as they were first asked for
	settled map[string]bool // the runs that are known to be over
	saved   int
}

type stepEntry struct {
	run     string
	failure *job.Error
	asked   bool
	follows int // how many keys had been asked for when it was first answered; zero until then
}

func (b *stepBook) entry(key string) stepEntry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byKey[key]
}

// add notes the facts that are news.
func (b *stepBook) add(facts ...store.FlowStep) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byKey == nil {
		b.byKey, b.settled = map[string]stepEntry{}, map[string]bool{}
	}
	for _, fact := range facts {
		known := b.byKey[fact.Key]
		e := known
		e.run, e.failure = cmp.Or(fact.Run, e.run), cmp.Or(e.failure, fact.Failure)
		if fact.Asked && !e.asked {
			e.asked, b.asked = true, append(b.asked, fact.Key)
		}
		if fact.Answered && e.follows == 0 {
			e.follows = len(b.asked)
		}
		if e != known {
			b.byKey[fact.Key], b.facts = e, append(b.facts, fact)
		}
	}
}

func (b *stepBook) askedSoFar() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clip(b.asked)
}

func (b *stepBook) settle(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settled[id] = true
}

func (b *stepBook) unsettled() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(runsOf(b.facts), func(id string) bool { return b.settled[id] })
}

func runsOf(facts []store.FlowStep) (ids []string) {
	for _, fact := range facts {
		if fact.Run != "" {
			ids = append(ids, fact.Run)
		}
	}
	return ids
}

func (b *stepBook) restore(entry store.JournalEntry) error {
	b.add(entry.Steps...)
	b.markSaved(entry)
	return nil
}

func (b *stepBook) unsaved() (entry store.JournalEntry, ok bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return store.JournalEntry{Steps: slices.Clone(b.facts[b.saved:])}, b.saved < len(b.facts), nil
}

func (b *stepBook) markSaved(entry store.JournalEntry) (more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.saved += len(entry.Steps)
	return b.saved < len(b.facts)
}

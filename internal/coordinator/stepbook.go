package coordinator

import (
	"slices"
	"sync"

	"github.com/grid/grid/internal/store"
)

// A stepBook is the runs that a flow has submitted, or is about to. Each is in the journal before it
// is submitted, so a coordinator that has been replaced starts none, and none is forgotten.
type stepBook struct {
	mu      sync.Mutex
	steps   []store.FlowStep
	byKey   map[string]string
	settled map[string]bool // the runs that are known to be over
	saved   int
}

func (b *stepBook) run(key string) (id string, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	id, ok = b.byKey[key]
	return id, ok
}

func (b *stepBook) add(steps ...store.FlowStep) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byKey == nil {
		b.byKey, b.settled = map[string]string{}, map[string]bool{}
	}
	for _, s := range steps {
		b.steps, b.byKey[s.Key] = append(b.steps, s), s.Run
	}
}

func (b *stepBook) settle(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settled[id] = true
}

func (b *stepBook) unsettled() (ids []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.steps {
		if !b.settled[s.Run] {
			ids = append(ids, s.Run)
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
	return store.JournalEntry{Steps: slices.Clone(b.steps[b.saved:])}, b.saved < len(b.steps), nil
}

func (b *stepBook) markSaved(entry store.JournalEntry) (more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.saved += len(entry.Steps)
	return b.saved < len(b.steps)
}

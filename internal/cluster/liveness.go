package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/bus"
)

func (r *Roster) hear(b *beat) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if b.Leaving {
		if b.Member.Draining {
			r.excused = append(r.excused[max(0, len(r.excused)-maxExcused):], b.Member.ID)
		}
		r.remove(b.Member.ID)
		return
	}
	r.sorted = nil
	if e := r.entries[b.Member.ID]; e != nil {
		if e.Draining != b.Member.Draining {
			r.announceChange()
		}
		*e = entry{Member: b.Member}
		return
	}
	for id, e := range r.entries {
		if e.Name == b.Member.Name { // it has restarted
			r.remove(id)
		}
	}
	r.entries[b.Member.ID] = &entry{Member: b.Member}
	r.announceChange()
	r.Hasten() // so that the newcomer knows us
}

func (r *Roster) remove(id string) {
	if r.entries[id] != nil {
		delete(r.entries, id)
		r.sorted = nil
		r.announceChange()
	}
}

func (r *Roster) announceChange() {
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *Roster) watch(ctx context.Context) {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			for _, id := range r.tick() {
				r.wg.Go(func() { r.check(ctx, id) })
			}
		}
	}
}

// tick drops the members that have been silent for too long, and returns those that are overdue.
func (r *Roster) tick() (overdue []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, e := range r.entries {
		switch e.silent++; {
		case e.silent >= silentTicks:
			r.remove(id)
		case e.silent >= overdueTicks:
			overdue = append(overdue, id)
		}
	}
	return overdue
}

func (r *Roster) check(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(ctx, beatEvery)
	defer cancel()
	if _, err := ping.Call(ctx, r.bus, id, struct{}{}); errors.Is(err, bus.ErrNobody) {
		r.hear(&beat{Member: Member{ID: id}, Leaving: true})
	}
}

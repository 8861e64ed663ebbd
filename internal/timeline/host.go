package timeline

import (
	"slices"

	"github.com/grid/grid/scheduler"
)

const noSlot = -1

// A host works out which slot of a node each batch has. Workers do not say, and the news that one
// batch has begun may overtake the news that another has made room for it.
type host struct {
	name    string
	driver  bool
	slots   int
	taken   []bool    // past slots while a report is overdue; spans then overlap
	waiting []*flight // that are said to run, and have no slot
}

func newHost(n scheduler.Node, driver bool) *host {
	return &host{name: n.Name, driver: driver, slots: n.Slots}
}

// enter gives a batch a free slot, or else the next one.
func (h *host) enter(f *flight, now int64) {
	if f.since = now; h.vacancy() < h.slots {
		h.seat(f, h.vacancy())
	} else {
		h.waiting = append(h.waiting, f)
	}
}

// force gives a slot to a batch that has proved to be running.
func (h *host) force(f *flight) {
	if !f.running() {
		h.stopWaiting(f)
		h.seat(f, h.vacancy())
	}
}

// leave passes on the slot of a batch, if it has one.
func (h *host) leave(f *flight, now int64) {
	if !f.running() {
		h.stopWaiting(f)
		return
	}
	h.taken[f.slot], f.slot = false, noSlot
	if len(h.waiting) > 0 && h.vacancy() < h.slots {
		next := h.waiting[0]
		h.stopWaiting(next)
		h.enter(next, now)
	}
}

func (h *host) vacancy() int {
	if slot := slices.Index(h.taken, false); slot >= 0 {
		return slot
	}
	return len(h.taken)
}

func (h *host) seat(f *flight, slot int) {
	if slot == len(h.taken) {
		h.taken = append(h.taken, false)
	}
	h.taken[slot], f.slot = true, slot
}

func (h *host) stopWaiting(f *flight) {
	h.waiting = slices.DeleteFunc(h.waiting, func(other *flight) bool { return other == f })
}

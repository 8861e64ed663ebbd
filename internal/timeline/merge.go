package timeline

import (
	"cmp"
	"slices"

	"github.com/grid/grid/internal/protocol"
)

const (
	// A list is merged when it reaches maxSpans, down to mergedSpans. It stays longer only if
	// there are so many nodes that one span for each of their kinds is too many.
	maxSpans    = 1024
	mergedSpans = 704

	// spared is how many spans of each sort are never merged: the slowest jobs, and the first that
	// failed, were lost, were cancelled, and succeeded at a later attempt.
	spared = 64
)

// spans is a bounded list of those that have ended.
type spans struct {
	list  []protocol.Span
	limit int   // if above maxSpans
	grain int64 // spans merge if they start within the same multiple of this
}

// A kind is what spans must have in common to be merged.
type kind struct {
	node, stage   string
	ending        protocol.Ending
	again, copied bool
}

func kindOf(s protocol.Span) kind { return kind{s.Node, s.Stage, s.Ending, s.Attempt > 1, s.Copy} }

func (l *spans) add(s protocol.Span) {
	if l.list = append(l.list, s); len(l.list) >= max(l.limit, maxSpans) {
		l.shorten()
		l.limit = len(l.list) + maxSpans - mergedSpans
	}
}

// shorten coarsens the grain until the list is short enough. Slots are kept apart as long as it can.
func (l *spans) shorten() {
	slices.SortStableFunc(l.list, func(a, b protocol.Span) int { return cmp.Compare(a.Start, b.Start) })
	origin := l.list[0].Start
	length := l.list[len(l.list)-1].Start - origin
	kept, rest := spare(l.list)
	for l.grain = max(l.grain, length/maxSpans, 1); ; l.grain *= 2 {
		rest = merge(rest, func(s protocol.Span) place { return place{s.Slot, (s.Start - origin) / l.grain} })
		if len(kept)+len(rest) <= mergedSpans {
			break
		}
		if l.grain > length {
			rest = merge(rest, func(protocol.Span) place { return place{} })
			break
		}
	}
	l.list = append(rest, kept...)
}

// spare takes out the spans that must stay as they are. The rest keep their order, and the list's array.
func spare(list []protocol.Span) (kept, rest []protocol.Span) {
	slow := slowest(list)
	rest, sorts := list[:0], map[protocol.Ending]int{}
	for i, s := range list {
		remarkable := s.Ending != protocol.SpanDone || s.Attempt > 1
		if remarkable {
			sorts[s.Ending]++
		}
		if slow[i] || (remarkable && sorts[s.Ending] <= spared) {
			kept = append(kept, s)
		} else {
			rest = append(rest, s)
		}
	}
	return kept, rest
}

// slowest marks the longest spans of single jobs. Any job that takes longer than a slice has one.
func slowest(list []protocol.Span) []bool {
	var single []int
	for i, s := range list {
		if s.Jobs == 1 {
			single = append(single, i)
		}
	}
	slices.SortFunc(single, func(a, b int) int { return cmp.Or(cmp.Compare(list[b].Busy, list[a].Busy), a-b) })
	marks := make([]bool, len(list))
	for _, i := range single[:min(spared, len(single))] {
		marks[i] = true
	}
	return marks
}

type place struct {
	slot int
	time int64
}

// merge joins the spans of one kind and place, in a list that is ordered by start.
func merge(list []protocol.Span, placeOf func(protocol.Span) place) []protocol.Span {
	type group struct {
		kind
		place
	}
	merged, first := list[:0], make(map[group]int, len(list))
	for _, s := range list {
		g := group{kindOf(s), placeOf(s)}
		if i, ok := first[g]; ok {
			into := &merged[i]
			into.End, into.Busy, into.Jobs = max(into.End, s.End), into.Busy+s.Busy, into.Jobs+s.Jobs
		} else {
			first[g], merged = len(merged), append(merged, s)
		}
	}
	return merged
}

package view

import "strings"

// A deadline says when the entry at offset expires.
type deadline struct {
	expires, offset int64
}

// deadlines is a binary heap with the earliest on top. The deadline of a
// superseded entry stays until it falls due or the table is compacted, which
// spares every record a pointer back into the heap.
type deadlines []deadline

// due returns copies of the keys of up to most live entries that are due at now.
func (h *deadlines) due(f *file, now int64, most int) []string {
	var keys []string
	var reported []deadline
	for len(keys) < most && len(*h) > 0 && (*h)[0].expires <= now {
		d := h.pop()
		if e := f.entry(d.offset); !e.Superseded() {
			keys = append(keys, strings.Clone(e.Key()))
			reported = append(reported, d)
		}
	}
	// These stay due: the caller may fail to delete them.
	for _, d := range reported {
		h.push(d)
	}
	return keys
}

func (h *deadlines) push(d deadline) {
	*h = append(*h, d)
	s, at := *h, len(*h)-1
	for parent := (at - 1) / 2; at > 0 && d.expires < s[parent].expires; parent = (at - 1) / 2 {
		s[at], at = s[parent], parent
	}
	s[at] = d
}

func (h *deadlines) pop() deadline {
	s, n := *h, len(*h)-1
	top, last, at := s[0], s[n], 0
	for child := 1; child < n; child = 2*at + 1 {
		if child+1 < n && s[child+1].expires < s[child].expires {
			child++
		}
		if last.expires <= s[child].expires {
			break
		}
		s[at], at = s[child], child
	}
	s[at] = last
	*h = s[:n]
	return top
}

package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/grid/grid/internal/jobfile"
)

// A merger reads extents as one sequence of groups. Its cursors meet in a tree
// of losers, where most matches are decided by the prefixes that the nodes hold.
// The tree is replayed once for each group of an extent, not for each value.
type merger struct {
	cursors []cursor
	tree    []contender // the winner, then the loser of each match
	sources map[string]*source

	key       []byte // of the current group
	keySpan   span
	keyPrefix uint64
	inGroup   bool

	ctx   context.Context
	done  <-chan struct{}
	steps uint8 // ctx is checked at each key, and whenever this wraps
	err   error // the first, after which there are no more keys or values
}

// A contender is a cursor that is at a key or has ended.
type contender struct {
	prefix uint64
	cursor int
}

const (
	minReadSize = 4 << 10
	maxReadSize = 128 << 10
)

// fanIn returns how many extents one merge may read. Their buffers get half of
// the budget, and their files stay well within a process's usual limit.
func fanIn(budget int) int {
	return min(budget/2/minReadSize, 256)
}

// readSize returns the size of the buffer of each of n cursors.
func readSize(budget, n int) int {
	return min(powerOfTwo(budget/2/n+1)/2, maxReadSize)
}

// newMerger opens up to fanIn extents, none empty. The caller must call close.
func newMerger(ctx context.Context, extents []Extent, budget int) *merger {
	m := &merger{sources: map[string]*source{}, ctx: ctx, done: ctx.Done()}
	if len(extents) == 0 {
		m.cursors, m.tree = []cursor{{kind: noItem}}, []contender{{}}
		return m
	}
	m.cursors = make([]cursor, 0, len(extents))
	if m.err = m.openSources(extents); m.err != nil {
		return m
	}
	for _, e := range extents {
		if m.addCursor(e, readSize(budget, len(extents))); m.err != nil {
			return m
		}
	}
	m.tree = make([]contender, len(m.cursors))
	m.tree[0] = m.play(1)
	return m
}

func (m *merger) openSources(extents []Extent) error {
	paths := make([]string, len(extents))
	for i, e := range extents {
		paths[i] = e.Path
	}
	slices.Sort(paths)
	for file, err := range jobfile.OpenEach(slices.Compact(paths)) {
		if err != nil {
			return err
		}
		src, err := newSource(file, &m.err)
		if err != nil {
			return err
		}
		m.sources[file.Name()] = src
	}
	return nil
}

func (m *merger) addCursor(e Extent, readSize int) {
	if src := m.sources[e.Path]; src.holds(e.Offset, e.Size) {
		m.cursors = append(m.cursors, src.cursor(e.Offset, e.Size, readSize))
	}
}

func (m *merger) close() {
	for i := range m.cursors {
		giveBack(m.cursors[i].buf)
	}
	for _, src := range m.sources {
		src.close()
	}
}

// nextKey skips what is left of the current group and reports whether there is another.
func (m *merger) nextKey() bool {
	for m.inGroup && m.nextValue() != nil {
	}
	if m.checkContext(); m.err != nil {
		return false
	}
	c := m.winner()
	if c.kind == noItem {
		return false
	}
	m.key = append(m.key[:0], c.content()...)
	m.keySpan, m.keyPrefix, m.inGroup = c.span, m.tree[0].prefix, true
	return m.err == nil
}

// nextValue returns the cursor that is at the group's next value, or nil.
func (m *merger) nextValue() *cursor {
	m.countStep()
	for m.inGroup && m.err == nil {
		c := m.winner()
		if c.step(); c.kind == valueItem {
			return c
		}
		m.replay()
		m.inGroup = m.tree[0].prefix == m.keyPrefix && m.atKey(m.winner())
	}
	return nil
}

func (m *merger) countStep() {
	if m.steps++; m.steps == 0 {
		m.checkContext()
	}
}

func (m *merger) checkContext() {
	select {
	case <-m.done:
		m.err = cmp.Or(m.err, m.ctx.Err())
	default:
	}
}

func (m *merger) winner() *cursor { return &m.cursors[m.tree[0].cursor] }

// atKey reports whether c is at the key of the current group.
func (m *merger) atKey(c *cursor) bool {
	return c.kind == keyItem && c.size == m.keySpan.size && bytes.HasPrefix(m.key, c.head) &&
		(c.whole() || compareSpans(c.span, m.keySpan) == 0)
}

func (m *merger) contender(i int) contender {
	if c := &m.cursors[i]; c.kind == keyItem {
		return contender{prefixOf(c.head), i}
	}
	return contender{math.MaxUint64, i}
}

// play holds all matches below a node and returns their winner. The children
// of node i are 2i and 2i+1, and the leaves follow the last match.
func (m *merger) play(node int) contender {
	if node >= len(m.tree) {
		return m.contender(node - len(m.tree))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if m.before(loser.cursor, winner.cursor) {
		winner, loser = loser, winner
	}
	m.tree[node] = loser
	return winner
}

// replay holds the matches of the last winner again, after it has moved.
func (m *merger) replay() {
	tree := m.tree
	winner := m.contender(tree[0].cursor)
	for node := (len(tree) + winner.cursor) / 2; node > 0; node /= 2 {
		rival := tree[node]
		// Who wins cannot be predicted, so a mask swaps them rather than a branch.
		_, loses := bits.Sub64(rival.prefix, winner.prefix, 0)
		if rival.prefix == winner.prefix && m.before(rival.cursor, winner.cursor) {
			loses = 1
		}
		prefix, cursor := (rival.prefix^winner.prefix)&-loses, (rival.cursor^winner.cursor)&-int(loses)
		tree[node] = contender{rival.prefix ^ prefix, rival.cursor ^ cursor}
		winner = contender{winner.prefix ^ prefix, winner.cursor ^ cursor}
	}
	tree[0] = winner
}

// before reports whether cursor i is at a lesser key than cursor j.
func (m *merger) before(i, j int) bool {
	x, y := &m.cursors[i], &m.cursors[j]
	if x.kind == noItem || y.kind == noItem {
		return x.kind != noItem
	}
	order := bytes.Compare(x.head, y.head)
	if order == 0 && (!x.whole() || !y.whole()) {
		order = compareSpans(x.span, y.span)
	}
	return order < 0
}

package view

import "errors"

const (
	// wasteFloor keeps a small, busy table from making a new file every few writes.
	wasteFloor = 256 << 10

	// bytesPerEntry is how many bytes take about as long to copy as one entry
	// takes to write and index.
	bytesPerEntry = 1 << 10

	// copySize is how much a compaction gathers before it writes.
	copySize = 256 << 10
)

// wasteful reports whether the dead entries have paid for a compaction. Their
// bytes waste disk. Their number wastes memory, which matters by itself when many
// small records have died beside a few large ones.
func (t *Table) wasteful() bool {
	live, dead := t.index.live, t.index.dead
	if dead.bytes < wasteFloor {
		return false
	}
	return dead.bytes > live.bytes || dead.entries > live.entries+live.bytes/bytesPerEntry
}

// compact moves the live entries to a new file and indexes them afresh. The old
// file gets no more marks, and needs none: they would all be past the positions
// of its snapshots.
func (t *Table) compact(s *scratch) error {
	fresh := file{dir: t.file.dir}
	if err := copyLive(&fresh, &t.file, s); err != nil {
		return errors.Join(err, fresh.remove())
	}
	old := t.file
	t.file, t.index = fresh, t.index.emptyLike()
	for offset := range t.file.entries() {
		t.index.put(&t.file, offset)
	}
	return old.remove()
}

func copyLive(to, from *file, s *scratch) error {
	s.data = s.data[:0]
	for _, e := range from.entries() {
		if e.Superseded() {
			continue
		}
		if s.data = append(s.data, e...); len(s.data) < copySize {
			continue
		}
		if err := to.append(s.data); err != nil {
			return err
		}
		s.data = s.data[:0]
	}
	return to.append(s.data)
}

package view

import (
	"errors"
	"io"

	"github.com/grid/grid/internal/viewfile"
)

// A Version is a state that some table had. The zero version is that of any new one.
type Version struct {
	file   uint64
	size   int64
	deaths int
}

// A Delta is how a table differs from an earlier version. It has expired records too.
// Later changes do not affect it. It must be closed.
type Delta struct {
	To Version

	// Anew means that nothing of the earlier version counts: all the table's records are added.
	Anew bool

	Gone  viewfile.Page // the records that were replaced or deleted
	added *viewfile.Reader
}

// Since returns what has changed, at a cost in proportion to that, or nil if nothing has.
func (t *Table) Since(from Version) (*Delta, error) {
	d := &Delta{To: Version{t.file.id, t.file.size, len(t.file.deaths)}, Anew: from.file != t.file.id}
	if d.To == from {
		return nil, nil
	}
	if d.Anew {
		from = Version{deaths: d.To.deaths}
	}
	for _, offset := range t.file.deaths[from.deaths:] {
		if e := t.file.entry(offset); offset < from.size {
			d.Gone.Data = append(d.Gone.Data, e[:e.Size()]...)
		}
	}
	snapshot, err := t.Snapshot(t.sequence, 0)
	if err == nil {
		d.added, err = snapshot.Open()
	}
	if err != nil {
		return nil, err
	}
	d.added.Skip(from.size)
	return d, nil
}

// EachAdded hands over the new records, once. They may be kept.
func (d *Delta) EachAdded(take func(*viewfile.Record) error) error {
	var record viewfile.Record
	for {
		page, err := d.added.Next()
		for err == nil && page.Next(&record) {
			err = take(&record)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err = errors.Join(err, page.Err()); err != nil {
			return err
		}
	}
}

// Close frees the delta, which may be nil.
func (d *Delta) Close() {
	if d != nil {
		_ = d.added.Close() // only read
	}
}

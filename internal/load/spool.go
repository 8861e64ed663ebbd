package load

import (
	"fmt"
	"iter"
	"os"
	"time"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/tempfile"
)

// A spool is a temporary file with no name, so that not even a killed process leaves it behind.
type spool struct {
	*os.File
	size int64
}

func newSpool() (*spool, error) {
	f, err := tempfile.Unnamed("", "grid-load-")
	if err != nil {
		return nil, spoolError(err)
	}
	return &spool{File: f}, nil
}

// add appends data and returns its offset.
func (s *spool) add(data []byte) (offset int64, err error) {
	if _, err := s.Write(data); err != nil {
		return 0, spoolError(err)
	}
	offset, s.size = s.size, s.size+int64(len(data))
	return offset, nil
}

func spoolError(err error) error {
	return fmt.Errorf("keep a copy of the input while it is checked: %w; set TMPDIR to a folder with room", err)
}

// batchSize is modest because a record that the caller keeps holds on to its whole batch.
const batchSize = 128 << 10

// spooled is a Record as it lies in the spool.
type spooled struct {
	Key     []string  `json:"k"`
	Value   []byte    `json:"v"`
	Expires time.Time `json:"e,omitzero"`
}

// Records are the checked records of a load, in the order of their rows.
type Records struct {
	spool     *spool
	codec     *codec.Codec[spooled]
	batches   []block.Block
	pending   []byte // the next batch
	count     int
	keyFields []string
}

func newRecords() (*Records, error) {
	c, err := codec.For[spooled]()
	if err != nil {
		return nil, err
	}
	s, err := newSpool()
	if err != nil {
		return nil, err
	}
	return &Records{spool: s, codec: c}, nil
}

func (r *Records) add(record Record) (err error) {
	r.count++
	if r.pending, err = r.codec.Append(r.pending, (*spooled)(&record)); err != nil || len(r.pending) < batchSize {
		return err
	}
	return r.flush()
}

func (r *Records) flush() error {
	offset, err := r.spool.add(r.pending)
	r.batches = append(r.batches, block.Block{Offset: offset, Size: len(r.pending), Sum: block.Sum(r.pending)})
	r.pending = r.pending[:0]
	return err
}

// Len returns the number of records.
func (r *Records) Len() int { return r.count }

// KeyFields returns the fields of the key as the first record spells them.
// If there is no record, or all are exports, it returns Options.Key.
func (r *Records) KeyFields() []string { return r.keyFields }

// All yields the records, each of which stays valid. It stops after an error, and may be called again.
func (r *Records) All() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for _, batch := range r.batches {
			data := make([]byte, batch.Size)
			err := batch.Read(r.spool, data)
			for err == nil && len(data) > 0 {
				var record spooled
				if data, err = r.codec.Decode(data, &record); err == nil && !yield(Record(record), nil) {
					return
				}
			}
			if err != nil {
				yield(Record{}, fmt.Errorf("read the checked records back: %w", err))
				return
			}
		}
	}
}

// Close frees the disk space of the records.
func (r *Records) Close() error { return r.spool.Close() }

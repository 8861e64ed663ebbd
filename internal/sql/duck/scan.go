package duck

import (
	"errors"
	"sync"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// chunkBytes ends a chunk of large rows early.
const chunkBytes = 4 << 20

var chunkRows = int(capi.VectorSize())

// A scan is one reading of a feed. DuckDB pulls chunks and a feed pushes pages, so a goroutine ranges
// over the pages and fills the chunks that it is lent. iter.Pull cannot do this: DuckDB calls from
// several threads, and a coroutine that starts in a call from C is tied to that thread.
type scan struct {
	feed    *feed
	lent    chan capi.DataChunk
	filled  chan bool // whether more may follow
	running sync.WaitGroup
	ended   bool
	err     error // set before the last chunk is given back
}

// fill puts the next rows into a chunk, and none at the end.
func (s *scan) fill(chunk capi.DataChunk) error {
	if s.ended {
		return s.err
	}
	if s.lent == nil {
		s.lent, s.filled = make(chan capi.DataChunk, 1), make(chan bool)
		s.running.Go(s.run)
	}
	s.lent <- chunk
	s.ended = !<-s.filled
	return s.err
}

func (s *scan) stop() {
	if s.lent != nil {
		close(s.lent)
		s.running.Wait()
	}
}

var errStopped = errors.New("the query needs no more rows")

func (s *scan) run() {
	w := chunkWriter{columns: newWriters(s.feed.columns)}
	w.begin(<-s.lent)
	if s.err = s.copyPages(&w); s.err != errStopped {
		w.finish()
		s.filled <- false
	}
}

func (s *scan) copyPages(w *chunkWriter) error {
	for page, err := range s.feed.pages() {
		for err == nil && len(page) > 0 {
			if page, err = w.write(page); err == nil && w.full() {
				err = s.exchange(w)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// exchange gives a full chunk back and waits for an empty one.
func (s *scan) exchange(w *chunkWriter) error {
	w.finish()
	s.filled <- true
	chunk, ok := <-s.lent
	if !ok {
		return errStopped
	}
	w.begin(chunk)
	return nil
}

// A chunkWriter puts rows into one chunk after another.
type chunkWriter struct {
	columns     []*writer
	chunk       capi.DataChunk
	rows, bytes int
}

func (w *chunkWriter) begin(chunk capi.DataChunk) {
	w.chunk, w.rows, w.bytes = chunk, 0, 0
	for i, c := range w.columns {
		c.attach(capi.DataChunkGetVector(chunk, capi.IdxT(i)))
	}
}

func (w *chunkWriter) full() bool { return w.rows == chunkRows || w.bytes >= chunkBytes }

// write takes the row at the front of src.
func (w *chunkWriter) write(src []byte) (rest []byte, err error) {
	var header codec.Token
	if rest, err = header.Read(src); err != nil || header.Kind != codec.List || header.Len() != len(w.columns) {
		return nil, refusal(classInput, "a row is not an array of %d cells", len(w.columns))
	}
	for _, c := range w.columns {
		if rest, err = c.write(w.rows, rest); err != nil {
			return nil, refusal(classInput, "column %s: %v", column.Quote(c.Name), err)
		}
	}
	w.rows, w.bytes = w.rows+1, w.bytes+len(src)-len(rest)
	return rest, nil
}

func (w *chunkWriter) finish() {
	for _, c := range w.columns {
		c.finish()
	}
	capi.DataChunkSetSize(w.chunk, capi.IdxT(w.rows))
}

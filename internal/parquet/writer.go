package parquet

import (
	"encoding/json"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

// These are sizes before compression.
const (
	targetPageSize  = 256 << 10
	targetGroupSize = 64 << 20
	maxDictionary   = 256 << 10 // past which a column's strings are stored plainly for the rest of the row group
)

var compression = &zstd.Codec{Level: zstd.SpeedFastest}

// A Writer writes the rows that a survey has seen. It must not be used after an error.
type Writer struct {
	*plan
	file                 *pq.GenericWriter[any]
	batchSize, groupSize int

	// Rows go to the library in batches.
	batch            [][]pq.Value // by column
	arena            []byte       // holds its byte arrays
	batched, grouped int          // bytes in the batch, and in the row group before it
}

// NewWriter starts a file, or writes nothing and names a column that no Parquet type can hold.
// The survey must not be used afterwards.
func NewWriter(out io.Writer, survey *Survey) (*Writer, error) {
	return newWriter(out, survey, targetPageSize, targetGroupSize)
}

func newWriter(out io.Writer, survey *Survey, pageSize, groupSize int) (*Writer, error) {
	p, err := newPlan(&survey.root)
	if err != nil {
		return nil, err
	}
	notes, err := json.Marshal(p.notes)
	if err != nil {
		return nil, err
	}
	file := pq.NewGenericWriter[any](out, &pq.WriterConfig{CreatedBy: creator, SkipPageBounds: p.unbounded},
		pq.NewSchema("schema", p.root.node), pq.KeyValueMetadata(notesKey, string(notes)),
		pq.Compression(compression), pq.PageBufferSize(pageSize), pq.DictionaryMaxBytes(maxDictionary),
		pq.DataPageVersion(1), pq.DataPageStatistics(false)) // every reader knows version 1, and the page index has the statistics
	return &Writer{plan: p, file: file, batchSize: pageSize / 8, groupSize: groupSize, batch: make([][]pq.Value, p.columns)}, nil
}

// Add buffers the row at the front of src, and returns what follows it. Call [Writer.Spill] after each.
func (w *Writer) Add(src []byte) (rest []byte, err error) { return w.shred(w.root, src, 0) }

// Spill writes the buffered rows if they fill a row group.
func (w *Writer) Spill() error {
	if w.batched < w.batchSize {
		return nil
	}
	if err := w.writeBatch(); err != nil || w.grouped < w.groupSize {
		return err
	}
	w.grouped = 0
	return w.file.Flush()
}

// Close writes the remaining rows and the footer, without which no reader takes the file for whole.
func (w *Writer) Close() error {
	if err := w.writeBatch(); err != nil {
		return err
	}
	return w.file.Close()
}

func (w *Writer) writeBatch() error {
	for i, c := range w.file.ColumnWriters() {
		if _, err := c.WriteRowValues(w.batch[i]); err != nil {
			return err
		}
		w.batch[i] = w.batch[i][:0]
	}
	w.arena, w.batched, w.grouped = w.arena[:0], 0, w.grouped+w.batched
	return nil
}

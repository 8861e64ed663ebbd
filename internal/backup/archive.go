package backup

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/limit"
)

// A backup is a tar archive, compressed with zstd, of these entries in this order.
const (
	formatEntry  = "grid-backup"
	pieceEntry   = "pieces/%d.%d" // any number of them, named by their part and their place in the archive
	indexEntry   = "index"
	trailerEntry = "trailer"

	formatVersion = "1"

	// maxEntry leaves room for a block that ends in the largest row.
	maxEntry = 2 * limit.Value

	window = 4 << 20 // how far back zstd looks, and so what a reader must hold
)

// A part is a run of bytes, which lies in pieces among those of other parts.
// A piece holds whole records, one block of a dataset, or some of a file.
type part struct {
	ID   int   `json:"id"`
	Size int64 `json:"size"`
}

// A tally counts and checksums entries. The trailer states that of all the entries before it.
type tally struct {
	entries, bytes int64
	sum            *xxhash.Digest
}

func newTally() tally { return tally{sum: xxhash.New()} }

func (t *tally) add(name string, data []byte) {
	t.entries, t.bytes = t.entries+1, t.bytes+int64(len(data))
	_, _ = fmt.Fprintf(t.sum, "%s %d\n", name, len(data)) // a hash never fails
	_, _ = t.sum.Write(data)
}

func (t *tally) String() string {
	return fmt.Sprintf("%d entries, %d bytes, xxh64 %016x\n", t.entries, t.bytes, t.sum.Sum64())
}

// An archive is a backup that is being written. Parts may be written concurrently.
type archive struct {
	progress func(bytes int64)
	created  time.Time

	mu    sync.Mutex
	zstd  *zstd.Encoder
	tar   *tar.Writer
	tally tally
	parts int
}

// writeArchive writes the parts that fill adds, and then the index that it returns.
func writeArchive(w io.Writer, progress func(bytes int64), fill func(*archive) (*index, error)) error {
	z, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window))
	if err != nil {
		return err
	}
	// After a failure this waits for the encoder's goroutines without ending the stream.
	defer z.Reset(io.Discard)
	a := &archive{progress: progress, created: time.Now(), zstd: z, tar: tar.NewWriter(z), tally: newTally()}
	if err := a.put(formatEntry, []byte(formatVersion+"\n")); err != nil {
		return err
	}
	x, err := fill(a)
	if err != nil {
		return err
	}
	return a.finish(x)
}

func (a *archive) newPart() *part {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.parts++
	return &part{ID: a.parts}
}

// add appends a piece to a part.
func (a *archive) add(p *part, piece []byte) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	p.Size += int64(len(piece))
	a.progress(a.tally.bytes)
	return a.put(fmt.Sprintf(pieceEntry, p.ID, a.tally.entries), piece)
}

func (a *archive) finish(x *index) error {
	data, err := codec.Marshal(x)
	if err != nil {
		return err
	}
	// Each of the writers keeps its first error, and writes nothing after it.
	return cmp.Or(a.put(indexEntry, data), a.put(trailerEntry, []byte(a.tally.String())), a.tar.Close(), a.zstd.Close())
}

func (a *archive) put(name string, data []byte) error {
	if len(data) > maxEntry {
		return fmt.Errorf("%s of the backup is past the limit of %d MiB", name, maxEntry>>20)
	}
	a.tally.add(name, data)
	err := a.tar.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o600, ModTime: a.created})
	if err == nil {
		_, err = a.tar.Write(data)
	}
	return err
}

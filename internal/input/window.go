package input

import (
	"bytes"
	"errors"
	"io"

	"github.com/grid/grid/internal/block"
)

// headSize is the least that a window reads, and enough to see how the text is encoded.
const headSize = 512

// A window looks ahead in a stream. Unlike a bufio.Reader it starts small and grows,
// so a small file costs little and a long record fits.
type window struct {
	r    io.Reader
	buf  []byte
	data []byte // the part of buf that has been read and not discarded
	err  error  // why r has no more
}

// newWindow returns a window on r, which is expected to hold size bytes.
func newWindow(r io.Reader, size int64) *window {
	// The extra byte lets the end be seen without growing.
	return &window{r: r, buf: make([]byte, min(max(size+1, headSize), block.TargetSize))}
}

// head returns the next n bytes, or fewer if the stream ends or fails. They are valid until the next call.
func (w *window) head(n int) []byte {
	if len(w.data) < n && w.err == nil {
		w.data = w.buf[:copy(w.buf, w.data)]
	}
	for len(w.data) < n && w.err == nil {
		if len(w.data) == len(w.buf) {
			w.buf = make([]byte, min(4*len(w.buf), n))
			w.data = w.buf[:copy(w.buf, w.data)]
		}
		var got int
		got, w.err = w.r.Read(w.buf[len(w.data):min(len(w.buf), n)])
		w.data = w.buf[:len(w.data)+got]
	}
	return w.data[:min(n, len(w.data))]
}

func (w *window) discard(n int) { w.data = w.data[n:] }

// failure returns the error that ended the stream early, if one has.
func (w *window) failure() error {
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}

// rest returns a reader of all that has not been discarded. The window must not be used afterwards.
func (w *window) rest() io.Reader {
	if w.err != nil {
		return io.MultiReader(bytes.NewReader(w.data), endedReader{w.err})
	}
	return io.MultiReader(bytes.NewReader(w.data), w.r)
}

// An endedReader repeats how a stream ended. The stream itself might not: a terminal would wait for more.
type endedReader struct{ err error }

func (r endedReader) Read([]byte) (int, error) { return 0, r.err }

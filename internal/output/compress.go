package output

import (
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

var compressors = map[string]func(io.Writer) (compressor, error){
	".gz":  func(w io.Writer) (compressor, error) { return gzip.NewWriter(w), nil },
	".zst": func(w io.Writer) (compressor, error) { return zstd.NewWriter(w) },
}

// compressed returns a function that writes what write does, compressed.
func compressed(open func(io.Writer) (compressor, error), write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		z, err := open(w)
		if err != nil {
			return err
		}
		if err := write(z); err != nil {
			// This waits for the compressor's goroutines, as Close would, but writes no
			// trailer, which would make a part look whole to the reader of a pipe.
			z.Reset(io.Discard)
			return err
		}
		return z.Close()
	}
}

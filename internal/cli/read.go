package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/limit"
)

// readText reads a file, or standard input, that holds an argument.
func readText(ctx context.Context, path string) (string, error) {
	return readUpTo(ctx, path, limit.Value)
}

func readUpTo(ctx context.Context, path string, size int) (string, error) {
	file := os.Stdin
	if path != input.Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer file.Close() //nolint:errcheck // only read
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(untilDone{ctx, file}, unicode.BOMOverride(transform.Nop)), int64(size)+1))
	if err != nil {
		return "", err
	}
	if len(text) > size {
		return "", fmt.Errorf("%s is past the limit of %d MiB", path, size>>20)
	}
	// The newline that an editor or echo adds is not part of the text.
	return strings.TrimSuffix(strings.TrimSuffix(string(text), "\n"), "\r"), nil
}

// untilDone stops reading r when the context ends, although a read of a terminal or a pipe may
// block for ever. The goroutine of such a read ends with the process.
type untilDone struct {
	ctx context.Context
	r   io.Reader
}

func (u untilDone) Read(p []byte) (int, error) {
	var n int
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		n, err = u.r.Read(p)
	}()
	select {
	case <-done:
		return n, err
	case <-u.ctx.Done():
		return 0, context.Cause(u.ctx)
	}
}

package worker

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
)

// smallExtent is the size up to which an extent comes with the answer to a lookup.
const smallExtent = 16 << 10

// locate serves [protocol.Locate].
func (w *Worker) locate(ctx context.Context, lookup protocol.Lookup) (found protocol.Finding, _ error) {
	for _, f := range lookup.Files {
		if err := w.checkServed(f.File); err != nil {
			return found, err
		}
		extents, err := f.Locate(lookup.Range)
		if err != nil {
			return found, err
		}
		for _, extent := range extents {
			if extent.Size <= smallExtent && len(found.Data) <= protocol.MaxRead-smallExtent {
				data, err := w.read(ctx, extent)
				if err != nil {
					return found, err
				}
				extent.Path, extent.Offset, found.Data = "", int64(len(found.Data)), append(found.Data, data...)
			}
			found.Extents = append(found.Extents, extent)
		}
	}
	return found, nil
}

// read serves [protocol.Read].
func (w *Worker) read(_ context.Context, extent shuffle.Extent) ([]byte, error) {
	if err := w.checkServed(extent.Path); err != nil {
		return nil, err
	}
	if extent.Size < 0 || extent.Size > protocol.MaxRead {
		return nil, fmt.Errorf("cannot read %d bytes at once", extent.Size)
	}
	file, err := os.Open(extent.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data := make([]byte, extent.Size)
	_, err = file.ReadAt(data, extent.Offset)
	return data, err
}

func (w *Worker) checkServed(path string) error {
	for _, dir := range []string{w.Home.Scratch(), w.Home.Outputs()} {
		if strings.HasPrefix(filepath.Clean(path), dir+string(filepath.Separator)) {
			return nil
		}
	}
	return fmt.Errorf("%s is not a job's output", path)
}

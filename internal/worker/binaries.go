package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/grid/grid/internal/artifact"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// binaries keeps local copies of plugin files. A copy is checked against its hash the first time
// that this node uses it, so it need not be written durably.
type binaries struct {
	dir   string
	store *store.Store
	files sync.Map // hash → *binaryFile
}

type binaryFile struct {
	turn    chan struct{} // a lock that a context can give up on
	checked bool
}

func newBinaries(dir string, s *store.Store) *binaries { return &binaries{dir: dir, store: s} }

// argv returns the command that starts a plugin.
func (bs *binaries) argv(ctx context.Context, b protocol.Binary) (argv []string, err error) {
	for _, hash := range []string{b.Loader, b.Hash} {
		if hash == "" {
			continue
		}
		path, err := bs.path(ctx, hash)
		if err != nil {
			return nil, fmt.Errorf("fetch the plugin: %w", err)
		}
		argv = append(argv, path)
	}
	return argv, nil
}

func (bs *binaries) path(ctx context.Context, hash string) (string, error) {
	entry, _ := bs.files.LoadOrStore(hash, &binaryFile{turn: make(chan struct{}, 1)})
	f := entry.(*binaryFile)
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	path := filepath.Join(bs.dir, filepath.Base(hash))
	if _, err := os.Stat(path); err != nil || (!f.checked && !matches(path, hash)) {
		f.checked = false
		if err := bs.download(ctx, hash, path); err != nil {
			return "", err
		}
	}
	f.checked = true
	return path, os.Chmod(path, 0o555) // for the tasks' user to run, whatever the umask
}

func (bs *binaries) download(ctx context.Context, hash, path string) error {
	temp := path + ".new"
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	defer os.Remove(temp) //nolint:errcheck // it is gone if all went well
	if err := errors.Join(bs.store.GetFile(ctx, hash, file), file.Close()); err != nil {
		return err
	}
	if !matches(temp, hash) {
		return errors.New("the stored file does not match its hash; did it change while it was being deployed?")
	}
	return os.Rename(temp, path)
}

func matches(path, hash string) bool {
	actual, err := artifact.Hash(path)
	return err == nil && actual == hash
}

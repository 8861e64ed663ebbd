package output

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
)

// WriteFile makes path hold what write writes, durably, or else leaves it as it was.
// It keeps the mode of an existing file, follows symbolic links, and compresses for .gz and .zst.
// A device, pipe or open descriptor cannot be replaced, and is written to directly.
// An error from write is returned as it is.
func WriteFile(path string, write func(io.Writer) error) error {
	t, err := locate(path)
	if err != nil {
		return err
	}
	if open, ok := compressors[extension(path)]; ok {
		write = compressed(open, write)
	}
	if t.stream {
		return t.pour(write)
	}
	return t.replace(write)
}

// CheckFile returns the error, with its remedy, that would keep [WriteFile] from starting on path.
// It leaves nothing behind, and does not wait for the reader of a pipe.
func CheckFile(path string) error {
	t, err := locate(path)
	if err != nil || t.stream {
		return err
	}
	f, err := t.createDraft()
	if err != nil {
		return err
	}
	return t.explain(cmp.Or(f.Close(), os.Remove(f.Name())))
}

func (t target) pour(write func(io.Writer) error) error {
	f, err := os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return t.explain(err)
	}
	return cmp.Or(write(f), t.explain(f.Close()))
}

func (t target) replace(write func(io.Writer) error) error {
	f, err := t.createDraft()
	if err != nil {
		return err
	}
	defer func() { // after success these find nothing to do
		_ = f.Close()
		_ = os.Remove(f.Name())
	}()
	if err := write(&draft{file: f, target: t}); err != nil {
		return err
	}
	return t.explain(t.publish(f))
}

func (t target) publish(f *os.File) error {
	if t.existing != nil {
		if err := f.Chmod(t.existing.Mode()); err != nil {
			return err
		}
	}
	if err := cmp.Or(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), t.path); err != nil {
		return err
	}
	// The file is in place by now, and some file systems cannot sync a folder, so this may fail.
	if folder, err := os.Open(filepath.Dir(t.path)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}

// writebackStep is how much is written between requests to start sending it to the disk.
const writebackStep = 8 << 20

// A draft is a file that will replace its target. It keeps the disk busy while it is
// being written, so that the final fsync has little left to wait for.
type draft struct {
	file          *os.File
	target        target
	size, started int64
}

func (d *draft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	if d.size += int64(n); d.size-d.started >= writebackStep {
		startWriteback(d.file, d.started, d.size-d.started)
		d.started = d.size
	}
	return n, d.target.explain(err)
}

// MakeFolder creates what is missing of the folder that path is in.
func MakeFolder(path string) error {
	folder, _ := filepath.Split(path)
	return target{name: path}.explain(os.MkdirAll(cmp.Or(folder, "."), 0o777))
}

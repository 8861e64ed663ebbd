package scratch

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const private = 0o700

// A Folder is the absolute path of a scratch folder.
type Folder string

// NewFolder names a folder that does not exist yet.
func (a *Area) NewFolder() Folder { return Folder(a.newName()) }

func (a *Area) newName() string { return filepath.Join(a.lock.Name(), rand.Text()) }

// Prepare makes a folder, or makes it usable again, for the tasks' user alone.
func (a *Area) Prepare(f Folder) error {
	if err := os.Mkdir(string(f), private); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := os.Chmod(string(f), private); err != nil || a.user == nil {
		return err
	}
	return os.Chown(string(f), a.user.UID, a.user.GID)
}

// Untouched reports whether the folder is as [Area.Prepare] first made it.
func (f Folder) Untouched() bool {
	dir, err := os.Open(string(f))
	if err != nil {
		return false
	}
	defer dir.Close() //nolint:errcheck // only read
	if info, err := dir.Stat(); err != nil || info.Mode().Perm() != private {
		return false
	}
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// Remove removes the folder with all that is in it.
func (f Folder) Remove() error { return removeAll(string(f)) }

// removeAll also removes what a task has made read-only or unreadable, as Go's module cache is.
func removeAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return errors.Join(unlockFolders(path), os.RemoveAll(path))
}

func unlockFolders(path string) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // only read
	return fs.WalkDir(root.FS(), filepath.Base(path), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return root.Chmod(name, private) // before the walk reads it
	})
}

// Show gives a readable file of the node's a second name, which the tasks' user can reach.
// On another file system that takes a copy. The caller must remove it.
func (a *Area) Show(path string) (string, error) {
	name := a.newName()
	if os.Link(path, name) == nil {
		return name, nil
	}
	if err := copyFile(path, name); err != nil {
		return "", errors.Join(err, os.RemoveAll(name))
	}
	return name, nil
}

func copyFile(path, name string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close() //nolint:errcheck // only read
	to, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Chmod(0o555), to.Close())
}

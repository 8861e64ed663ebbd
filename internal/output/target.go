package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxLinks is how many symbolic links are followed in a row, as on Linux.
const maxLinks = 40

// A target is the place that an output path leads to.
type target struct {
	name     string      // as the user gave it
	path     string      // with links followed
	existing fs.FileInfo // nil if nothing is there yet
	stream   bool        // it cannot be replaced, only written to
}

// locate finds the target of a path, and refuses one that is not the user's to write.
func locate(name string) (t target, err error) {
	if name == "" {
		return t, errors.New("the output file has no name")
	}
	t.name = name
	if t.path, err = followLinks(name); err != nil {
		return t, t.explain(err)
	}
	switch t.existing, err = os.Stat(t.path); {
	case errors.Is(err, fs.ErrNotExist):
		return t, nil
	case err != nil:
		return t, t.explain(err)
	case t.existing.IsDir():
		return t, t.explain(syscall.EISDIR)
	case t.existing.Mode()&fs.ModeSocket != 0:
		return t, t.explain(errors.New("it is a socket; name a file instead"))
	}
	t.stream = !t.existing.Mode().IsRegular() || isDescriptor(t.path)
	// A rename would replace even a read-only file, but its owner meant to protect it.
	return t, t.explain(unix.Access(t.path, unix.W_OK))
}

// followLinks is like filepath.EvalSymlinks, but the file at the end need not exist.
func followLinks(path string) (string, error) {
	for range maxLinks {
		folder, base := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(cmp.Or(folder, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, base)
		link, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			return path, nil
		}
		if path = link; !filepath.IsAbs(link) {
			path = folder + "/" + link // Join would resolve ".." without regard to links
		}
	}
	return "", syscall.ELOOP
}

// isDescriptor reports whether path names an open file, as /dev/stdout does in the end.
// Replacing the file behind it would undo a shell's redirection.
func isDescriptor(path string) bool {
	folder := filepath.Dir(path)
	return folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") && filepath.Base(folder) == "fd"
}

// createDraft creates a hidden file beside the target. A new file's mode is left to the umask,
// and a replacement stays private until it takes the mode of the file it replaces.
func (t target) createDraft() (*os.File, error) {
	mode := fs.FileMode(0o666)
	if t.existing != nil {
		mode = 0o600
	}
	path := filepath.Join(filepath.Dir(t.path), ".grid-"+rand.Text()+".tmp")
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return f, t.explain(err)
}

// explain words an error for the user, who knows the target's name and not the draft's.
// It returns nil for nil.
func (t target) explain(err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		if remedy, ok := remedies[errno]; ok {
			return fmt.Errorf("cannot write %s: %w; %s", t.name, errno, remedy)
		}
		err = errno
	}
	return fmt.Errorf("cannot write %s: %w", t.name, err)
}

var remedies = map[syscall.Errno]string{
	syscall.ENOENT:       "create its folder first",
	syscall.ENOTDIR:      "part of the path is a file, so choose another",
	syscall.EISDIR:       "name a file inside it",
	syscall.EACCES:       "make the file and its folder writable, or choose another place",
	syscall.EPERM:        "choose another place",
	syscall.EROFS:        "choose another place",
	syscall.ENOSPC:       "free some space, or choose another disk",
	syscall.EDQUOT:       "free some space, or choose another disk",
	syscall.ELOOP:        "repair the links, or choose another name",
	syscall.ENAMETOOLONG: "choose a shorter name",
}

// Package allowed keeps the files of schedules inside the folders that a node's operator has named.
// A path counts by where it leads, with all links followed.
package allowed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Folders are absolute paths with no links in them.
type Folders []string

// Add allows a folder, which must exist.
func (f *Folders) Add(dir string) error {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if info, missing := os.Stat(resolved); dir == "" || err != nil || missing != nil || !info.IsDir() {
		return errors.New("want a folder that exists")
	}
	*f = append(*f, resolved)
	return nil
}

// Check refuses a path, which need not exist, unless it leads to a regular file or a folder within the folders.
func (f Folders) Check(path string) error {
	resolved, ok := resolve(path)
	if !ok || !slices.ContainsFunc(f, func(dir string) bool { return within(dir, resolved) }) {
		return fmt.Errorf("%s does not lead into a folder that the node allows (%s); start the node with --allow-dir FOLDER", path, f)
	}
	if info, err := os.Stat(resolved); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a pipe, socket or device; name a file", path)
	}
	return nil
}

// CheckPattern refuses a glob whose search would leave the folders. Its matches need checks of their own.
func (f Folders) CheckPattern(pattern string) error {
	base, whole := Base(pattern)
	if !whole && strings.Contains(pattern[len(base):], "..") {
		return fmt.Errorf("%s: a pattern cannot hold .. after a wildcard; name the folder directly", pattern)
	}
	return f.Check(base)
}

// Base returns the folder from which a glob is searched, or else the whole path.
func Base(pattern string) (base string, whole bool) {
	i := strings.IndexAny(pattern, `*?[{\`)
	if _, err := os.Lstat(pattern); i < 0 || err == nil {
		return pattern, true
	}
	base, _ = filepath.Split(pattern[:i])
	return base, false
}

// String lists the folders for a message.
func (f Folders) String() string {
	if len(f) == 0 {
		return "it allows none"
	}
	return strings.Join(f, ", ")
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// resolve follows the links in as much of a path as exists. There is no telling where a link to
// nothing will lead, or a .. after something that is missing.
func resolve(path string) (resolved string, ok bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return resolved, err == nil
	}
	path = strings.TrimRight(path, "/")
	dir, name := filepath.Split(path)
	if _, err := os.Readlink(path); err == nil || name == ".." {
		return "", false
	}
	dir, ok = resolve(dir)
	return filepath.Join(dir, name), ok
}

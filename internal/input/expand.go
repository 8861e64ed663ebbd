package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Stdin is the name of standard input.
const Stdin = "-"

// Expand returns the sources that files, folders, globs and Stdin stand for, in the order given.
// Folders and globs are listed by name and leave out hidden files and the markers of Spark jobs.
// No file is returned twice.
func Expand(patterns []string) ([]string, error) {
	var l Listing
	for _, pattern := range patterns {
		if _, err := l.Add(pattern); err != nil {
			return nil, err
		}
	}
	return l.names, nil
}

// A Listing is [Expand] for one pattern at a time.
type Listing struct {
	names []string
	seen  map[string]bool // files and folders by their real paths, which also ends loops of links
}

// Add returns the sources that a pattern stands for and no earlier one has.
func (l *Listing) Add(pattern string) ([]string, error) {
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	before := len(l.names)
	err := l.addPattern(pattern)
	return l.names[before:], err
}

func (l *Listing) addPattern(pattern string) error {
	if pattern == Stdin {
		if slices.Contains(l.names, Stdin) {
			return errors.New("standard input can be read only once; give - once")
		}
		l.names = append(l.names, Stdin)
		return nil
	}
	paths, err := match(pattern)
	if err != nil {
		return err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return pathError(path, err)
		}
		if err := l.add(path, realPath(path), info.IsDir()); err != nil {
			return err
		}
	}
	return nil
}

// match returns the paths that a pattern names: itself if it exists or is no glob, or else its matches.
func match(pattern string) ([]string, error) {
	if _, err := os.Lstat(pattern); err == nil || !strings.ContainsAny(pattern, "*?[{") {
		return []string{pattern}, nil
	}
	paths, err := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
	switch {
	case errors.Is(err, doublestar.ErrBadPattern):
		return nil, fmt.Errorf("%s: no such file, and not a valid glob; check its brackets and braces", pattern)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", pattern, err)
	case len(paths) == 0:
		return nil, fmt.Errorf("%s: no file matches; check the pattern and the current folder", pattern)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, isJobMarker), nil
}

var jobMarker = regexp.MustCompile(`^_(SUCCESS|metadata|common_metadata|(started|committed)_\d+)$`)

// isJobMarker reports whether the path is one of the files without records that Spark and Hadoop leave beside their output.
func isJobMarker(path string) bool { return jobMarker.MatchString(filepath.Base(path)) }

func (l *Listing) add(path, resolved string, folder bool) error {
	if l.seen[resolved] {
		return nil
	}
	l.seen[resolved] = true
	if !folder {
		if path == Stdin {
			path = "./" + path
		}
		l.names = append(l.names, path)
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return pathError(path, err)
	}
	for _, entry := range entries {
		if err := l.addEntry(path, resolved, entry); err != nil {
			return err
		}
	}
	return nil
}

// addEntry adds what a folder holds. It passes over pipes, sockets and devices, which could block for ever.
func (l *Listing) addEntry(folder, resolvedFolder string, entry fs.DirEntry) error {
	if strings.HasPrefix(entry.Name(), ".") || isJobMarker(entry.Name()) {
		return nil
	}
	path, resolved, kind := filepath.Join(folder, entry.Name()), filepath.Join(resolvedFolder, entry.Name()), entry.Type()
	if kind&fs.ModeSymlink != 0 {
		info, err := os.Stat(path)
		if err != nil {
			return fmt.Errorf("%s: the link leads nowhere (%w); mend or remove it", path, errors.Unwrap(err))
		}
		resolved, kind = realPath(path), info.Mode()
		// A link to a folder above would bring in files that the user never named.
		if strings.HasPrefix(resolvedFolder, strings.TrimSuffix(resolved, string(filepath.Separator))+string(filepath.Separator)) {
			return nil
		}
	}
	if !kind.IsDir() && !kind.IsRegular() {
		return nil
	}
	return l.add(path, resolved, kind.IsDir())
}

// realPath returns the absolute path with no links in it. A pipe such as /dev/fd/63 has none, and keeps its name.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// pathError names the path once, and adds the remedy where it is known.
func pathError(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w; check the path and the current folder", path, err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s: %w; make it readable, or leave it out of the input", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

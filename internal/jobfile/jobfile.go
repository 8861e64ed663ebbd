// Package jobfile reaches the files that a node gives to a job: input, spills, output and views.
//
// A task process that runs as another user than its node is not allowed into the node's folders, and
// perhaps not to its input either. Whatever the system refuses it, it asks the node to do, and gets
// open files in return. So nothing is copied, and the files stay the node's.
package jobfile

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// MaxOpen is how many files one request opens. It makes asking cheap for a job of many small files.
const MaxOpen = 16

// A Verb is what a [Request] does.
type Verb string

// The verbs.
const (
	VerbOpen   Verb = "open" // up to MaxOpen paths, for reading
	VerbCreate Verb = "create"
	VerbRemove Verb = "remove"
	VerbRename Verb = "rename" // the first path to the second
)

// A Request is one operation on files.
type Request struct {
	Verb  Verb     `json:"verb"`
	Paths []string `json:"paths"`
}

// Do carries out the request with this process's own rights. It returns the files that it has
// opened, which after an error are those before the one that failed.
func (r Request) Do() ([]*os.File, error) {
	switch n := len(r.Paths); {
	case r.Verb == VerbOpen && n <= MaxOpen:
		return openAll(r.Paths, os.O_RDONLY)
	case r.Verb == VerbCreate && n == 1:
		return create(r.Paths)
	case r.Verb == VerbRemove && n == 1:
		return nil, os.Remove(r.Paths[0])
	case r.Verb == VerbRename && n == 2:
		return nil, os.Rename(r.Paths[0], r.Paths[1])
	}
	return nil, fmt.Errorf("cannot %s %d files", r.Verb, len(r.Paths))
}

func create(path []string) ([]*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	files, err := openAll(path, flags)
	if !errors.Is(err, fs.ErrNotExist) {
		return files, err
	}
	if err := os.MkdirAll(filepath.Dir(path[0]), 0o700); err != nil {
		return nil, err
	}
	return openAll(path, flags)
}

// openAll follows no link: none of these paths was one when it was given out.
func openAll(paths []string, flags int) (files []*os.File, _ error) {
	for _, path := range paths {
		file, err := os.OpenFile(path, flags|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
		if err != nil {
			return files, err
		}
		files = append(files, file)
	}
	return files, nil
}

// askNode is nil outside a task process.
var askNode func(Request) ([]*os.File, error)

// Delegate says how this process has its node do a request. Call it before any job runs.
func Delegate(ask func(Request) ([]*os.File, error)) { askNode = ask }

func do(verb Verb, paths ...string) ([]*os.File, error) {
	files, err := Request{verb, paths}.Do()
	if askNode == nil || !errors.Is(err, fs.ErrPermission) {
		return files, err
	}
	rest, err := askNode(Request{verb, paths[len(files):]})
	return append(files, rest...), err
}

func one(files []*os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// Open opens a file for reading.
func Open(path string) (*os.File, error) { return one(do(VerbOpen, path)) }

// Create makes or empties a file, with its folder if need be, and opens it for writing.
func Create(path string) (*os.File, error) { return one(do(VerbCreate, path)) }

// Remove removes a file.
func Remove(path string) error {
	_, err := do(VerbRemove, path)
	return err
}

// Rename moves a file, in place of any other.
func Rename(from, to string) error {
	_, err := do(VerbRename, from, to)
	return err
}

// OpenEach yields the files at the paths, in order, for the caller to read and close.
// An error stands in the place of its file, and is the last thing yielded.
// It is not inlined, for the same reason as cacheop.Scan.Pages.
//
//go:noinline
func OpenEach(paths []string) iter.Seq2[*os.File, error] {
	return func(yield func(*os.File, error) bool) {
		var ahead []*os.File
		defer func() { Close(ahead) }()
		for some := range slices.Chunk(paths, MaxOpen) {
			var err error
			for ahead, err = do(VerbOpen, some...); len(ahead) > 0; {
				file := ahead[0]
				if ahead = ahead[1:]; !yield(file, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// Close closes files that this process has not written to.
func Close(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

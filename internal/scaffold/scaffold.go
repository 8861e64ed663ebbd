// Package scaffold starts a user's module, and keeps a copy of the SDK in it.
//
// Grid's module is not published, so a replace directive leads to that copy. Nothing here runs the
// go command or uses the network, and nothing overwrites what a user has written.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

//go:embed template
var template embed.FS

// placeholder is the module's path in the template and the pins.
const placeholder = "example.com/tasks"

// files holds contents by their paths, with slashes, within a folder.
type files map[string][]byte

// Init writes a new module into a folder, which it creates if need be. An empty path for the module
// follows from the folder's name. It returns what the user should know of the result.
func Init(dir, path string) (notes []string, err error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	all, err := moduleFiles(cmp.Or(path, pathFor(filepath.Base(abs))))
	if err != nil {
		return nil, err
	}
	if exists(filepath.Join(dir, "README.md")) { // as in a new repository
		delete(all, "README.md")
		notes = append(notes, "kept the README.md that was there")
	}
	if err := checkVacant(dir, all); err != nil {
		return nil, err
	}
	note, err := suitWorkspace(abs, all)
	if err != nil {
		return nil, err
	}
	if note != "" {
		notes = append(notes, note)
	}
	return notes, all.create(dir)
}

// CheckPath refuses a path that a module cannot have.
func CheckPath(path string) error {
	if path == sdkModule {
		return fmt.Errorf("%s is Grid's own module; choose another path", path)
	}
	return module.CheckImportPath(path)
}

var notInPath = regexp.MustCompile(`[^a-z0-9_]+`)

// pathFor puts a folder's name under a domain, where it cannot clash with the standard library.
func pathFor(folder string) string {
	name := strings.Trim(notInPath.ReplaceAllString(strings.ToLower(folder), "-"), "-_")
	if path := "example.com/" + name; module.CheckPath(path) == nil && name != "vendor" {
		return path
	}
	return placeholder
}

func moduleFiles(path string) (files, error) {
	all := files{"go.mod": pinnedModule, "go.sum": pinnedSums}
	err := fs.WalkDir(template, "template", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[strings.TrimSuffix(strings.TrimPrefix(name, "template/"), ".tmpl")], err = template.ReadFile(name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for name, content := range all {
		all[name] = bytes.ReplaceAll(content, []byte(placeholder), []byte(path))
		if strings.HasSuffix(name, ".go") { // the path decides the order of imports
			if all[name], err = format.Source(all[name]); err != nil {
				return nil, err
			}
		}
	}
	sdk, err := sdkFiles()
	for name, content := range sdk {
		all[SDKFolder+"/"+name] = content
	}
	return all, err
}

// checkVacant refuses a folder with anything that the module's files would replace or clash with.
func checkVacant(dir string, all files) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case exists(filepath.Join(dir, "go.mod")):
		return fmt.Errorf("%s is a Go module already; gridctl sdk adds the SDK to one, or refreshes it", dir)
	}
	wanted := append(slices.Sorted(maps.Keys(all)), SDKFolder)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".go") {
			wanted = append(wanted, entry.Name())
		}
	}
	for _, name := range wanted {
		if path := filepath.Join(dir, name); exists(path) {
			return fmt.Errorf("%s is in the way; move it, or choose another folder", path)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// create writes all the files, which must be new, or else takes back the ones that it has written.
func (all files) create(dir string) (err error) {
	var made []string
	defer func() {
		for i := len(made) - 1; i >= 0 && err != nil; i-- {
			_ = os.Remove(made[i]) // the first error matters more
		}
	}()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		path := filepath.Join(dir, name)
		made = append(made, missingFolders(filepath.Dir(path))...)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		made = append(made, path)
		_, err = file.Write(all[name])
		if err := cmp.Or(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// missingFolders returns those of a folder and its parents that do not exist, outermost first.
func missingFolders(dir string) []string {
	if exists(dir) || dir == filepath.Dir(dir) {
		return nil
	}
	return append(missingFolders(filepath.Dir(dir)), dir)
}

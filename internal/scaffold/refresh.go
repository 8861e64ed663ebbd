package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/grid/grid/internal/output"
)

// AddSDK gives the module that a folder is in this version's SDK, in place of any other.
// It returns the module's own folder.
func AddSDK(dir string) (root string, err error) {
	path, mod, err := readModule(dir)
	if err != nil {
		return "", err
	}
	root = filepath.Dir(path)
	requirements, err := requireSDK(mod)
	if err != nil {
		return "", err
	}
	sumsPath := filepath.Join(root, "go.sum")
	sums, err := os.ReadFile(sumsPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := replaceSDK(filepath.Join(root, SDKFolder)); err != nil {
		return "", err
	}
	if err := rewrite(sumsPath, []byte(withPinnedSums(string(sums)))); err != nil {
		return "", err
	}
	return root, rewrite(path, requirements)
}

func readModule(dir string) (path string, mod *modfile.File, err error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return "", nil, err
	}
	if path = findUp(abs, "go.mod"); path == "" {
		return "", nil, fmt.Errorf("%s is in no Go module; gridctl init starts one", abs)
	}
	content, err := os.ReadFile(path)
	if err == nil {
		mod, err = modfile.Parse(path, content, nil)
	}
	if err == nil && mod.Module != nil && mod.Module.Mod.Path == sdkModule {
		err = fmt.Errorf("%s is Grid's own module; name the folder of yours", filepath.Dir(path))
	}
	return path, mod, err
}

func rewrite(path string, content []byte) error {
	return output.WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// replaceSDK writes the new copy beside the old one, which goes only once that is whole.
func replaceSDK(dir string) error {
	sdk, err := sdkFiles()
	if err != nil {
		return err
	}
	if !exists(dir) {
		return sdk.create(dir)
	}
	if err := checkUntouched(dir); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".grid")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging) //nolint:errcheck // it holds nothing of the user's
	fresh := filepath.Join(staging, "new")
	if err := sdk.create(fresh); err != nil {
		return err
	}
	if err := os.Rename(dir, filepath.Join(staging, "old")); err != nil {
		return err
	}
	return os.Rename(fresh, dir)
}

// checkUntouched refuses a copy of the SDK with a file that is not as its manifest says.
func checkUntouched(dir string) error {
	listed, _ := os.ReadFile(filepath.Join(dir, manifest)) // without one, no file is Grid's
	folder := os.DirFS(dir)
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == manifest || entry.Name() == ".DS_Store" {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		if err != nil || !bytes.Contains(listed, []byte(manifestLine(name, content))) {
			return fmt.Errorf("%s is not as gridctl wrote it, and would be lost; move or delete %s, and try again", filepath.Join(dir, name), dir)
		}
		return nil
	})
}

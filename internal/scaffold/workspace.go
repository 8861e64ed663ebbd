package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// suitWorkspace sees to it that the go command takes a new module in dir, although it refuses one
// that a go.work around it does not list. Listing it there could break the workspace, where only one
// module may replace Grid's with a copy, so the module gets a go.work of its own.
func suitWorkspace(dir string, all files) (note string, err error) {
	work := os.Getenv("GOWORK")
	forced := work != "" && work != "auto"
	if !forced {
		work = findUp(dir, "go.work")
	}
	switch {
	case work == "" || work == "off" || lists(work, dir):
		return "", nil
	case forced || filepath.Dir(work) == dir:
		return fmt.Sprintf("%s does not list the new module; run go work use %s, or set GOWORK=off", work, dir), nil
	}
	pins, err := parsePins()
	if err != nil {
		return "", err
	}
	all["go.work"] = fmt.Appendf(nil, "go %s\n\nuse .\n", pins.Go.Version)
	return fmt.Sprintf("the module has a go.work of its own, as %s does not list it; to join that, delete the new one and run go work use . there", work), nil
}

// lists takes a go.work that cannot be read for one that lists nothing.
func lists(work, dir string) bool {
	content, _ := os.ReadFile(work)
	file, err := modfile.ParseWork(work, content, nil)
	return err == nil && slices.ContainsFunc(file.Use, func(use *modfile.Use) bool {
		return filepath.Clean(use.Path) == dir || filepath.Join(filepath.Dir(work), use.Path) == dir
	})
}

// findUp returns the nearest file of a name in an absolute folder or its parents, or nothing.
func findUp(dir, name string) string {
	if path := filepath.Join(dir, name); exists(path) {
		return path
	}
	if dir == filepath.Dir(dir) {
		return ""
	}
	return findUp(filepath.Dir(dir), name)
}

package scaffold

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

var update = flag.Bool("update", false, "write the pins again, which may need the network")

func goCommand(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, slices.Concat(os.Environ(), []string{"GOWORK=off"}, env), &stderr
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args, err, &stderr)
	}
	return string(printed)
}

// listSDK has the go command describe the public packages and all that they import, on any platform.
func listSDK(t *testing.T, format string) []string {
	args := []string{"list", "-deps", "-f", format}
	for _, path := range strings.Fields(goCommand(t, "../..", nil, "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./...")) {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, sdkModule+"/"), "/")
		if path != sdkModule && !slices.Contains([]string{"internal", "examples", "bench", "e2e", "docs"}, top) {
			args = append(args, path)
		}
	}
	var found []string
	for _, system := range []string{"linux", "darwin"} {
		found = append(found, strings.Fields(goCommand(t, "../..", []string{"GOOS=" + system}, args...))...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestTheCopyIsTheImportClosure(t *testing.T) {
	t.Parallel()
	sdk, err := sdkFiles()
	check(t, err)
	const format = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}} {{end}}{{end}}`
	for _, path := range listSDK(t, format) {
		name := strings.TrimPrefix(path, sdkModule+"/")
		if string(sdk[name]) != read(t, filepath.Join("../..", name)) {
			t.Errorf("the SDK needs %s; see sdkRoots and grid.Source", name)
		}
		delete(sdk, name)
	}
	if rest := slices.Sorted(maps.Keys(sdk)); !slices.Equal(rest, []string{".gitattributes", "README.md", manifest, "go.mod"}) {
		t.Errorf("besides the packages, the SDK has %v", rest)
	}
}

func TestPins(t *testing.T) {
	if *update {
		updatePins(t)
	}
	t.Parallel()
	own, err := modfile.Parse("go.mod", []byte(read(t, "../../go.mod")), nil)
	check(t, err)
	needed := listSDK(t, `{{if and .Module (not .Module.Main)}}{{.Module.Path}}@{{.Module.Version}}{{end}}`)
	for _, content := range [][]byte{pinnedSDK, pinnedModule} {
		pins, err := modfile.Parse("pins", content, nil)
		check(t, err)
		stale := slices.DeleteFunc(slices.Clone(needed), func(module string) bool {
			return slices.ContainsFunc(pins.Require, func(r *modfile.Require) bool { return r.Mod.String() == module })
		})
		if len(stale) > 0 || pins.Go.Version != own.Go.Version {
			t.Fatalf("the pins are behind go.mod (go %s, %v); run go generate ./internal/scaffold", own.Go.Version, stale)
		}
	}
}

func updatePins(t *testing.T) {
	dir := t.TempDir()
	pinnedSDK, pinnedSums = []byte(read(t, "../../go.mod")), []byte(read(t, "../../go.sum"))
	own, err := modfile.Parse("go.mod", pinnedSDK, nil)
	check(t, err)
	pinnedModule = []byte("module " + placeholder + "\n\ngo " + own.Go.Version + "\n\nrequire " + sdkModule + " v0.0.0\n\n" +
		"replace " + sdkModule + " => ./" + SDKFolder + "\n")
	all, err := moduleFiles(placeholder)
	check(t, err)
	all[SDKFolder+"/go.sum"] = pinnedSums
	check(t, all.create(dir))
	goCommand(t, filepath.Join(dir, SDKFolder), nil, "mod", "tidy")
	goCommand(t, dir, nil, "mod", "tidy")
	for _, pin := range []struct {
		name, from string
		content    *[]byte
	}{{"sdk.mod", SDKFolder + "/go.mod", &pinnedSDK}, {"module.mod", "go.mod", &pinnedModule}, {"module.sum", "go.sum", &pinnedSums}} {
		*pin.content = []byte(read(t, filepath.Join(dir, pin.from)))
		check(t, os.WriteFile(filepath.Join("pins", pin.name), *pin.content, 0o666))
	}
}

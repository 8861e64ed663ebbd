package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func folderWith(t *testing.T, content files) string {
	dir := t.TempDir()
	check(t, content.create(dir))
	return dir
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

// resolves has the go command find every import of a module, with no change to its files.
func resolves(t *testing.T, dir string) string {
	t.Helper()
	return goCommand(t, dir, []string{"GOFLAGS=-mod=readonly -buildvcs=false", "GOWORK="}, "list", "-deps", "-test", "./...", sdkModule+"/sqldriver")
}

func TestModulePaths(t *testing.T) {
	for folder, want := range map[string]string{
		"words": "words", "My Tasks (2)": "my-tasks-2", "log": "log", ".hidden.v2": "hidden-v2",
		"日本語": "tasks", "/": "tasks", "vendor": "tasks", "v1": "tasks", "con": "tasks",
	} {
		if got := pathFor(folder); got != "example.com/"+want {
			t.Errorf("%q gives %s", folder, got)
		}
	}
}

func TestInitInAWorkspace(t *testing.T) {
	t.Setenv("GOWORK", "")
	const work = "go 1.26.0\n"
	outer := folderWith(t, files{"go.work": []byte(work), "My Tasks/README.md": []byte("mine")})
	dir := filepath.Join(outer, "My Tasks")
	notes, err := Init(dir, "")
	check(t, err)
	if len(notes) != 2 || read(t, filepath.Join(outer, "go.work")) != work || read(t, filepath.Join(dir, "README.md")) != "mine" {
		t.Errorf("a user's file has changed, or the notes are %q", notes)
	}
	if packages := resolves(t, dir); !strings.Contains(packages, "example.com/my-tasks/wordcount\n") {
		t.Errorf("the module has %s", packages)
	}
	for _, unwanted := range []string{"duckdb", "nats-server", "pgx"} {
		if strings.Contains(string(pinnedSDK)+string(pinnedModule)+string(pinnedSums), unwanted) {
			t.Errorf("the module needs %s", unwanted)
		}
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	for name, want := range map[string]string{
		"go.mod": "gridctl sdk", "main.go": "in the way", "other.go": "in the way", "wordcount/wordcount.go": "in the way",
		SDKFolder + "/notes": "in the way", "wordcount": "not a directory",
	} {
		dir := folderWith(t, files{name: []byte("mine")})
		_, err := Init(dir, "")
		failsWith(t, err, want)
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || read(t, filepath.Join(dir, name)) != "mine" {
			t.Errorf("with %s, the folder is left with %v", name, entries)
		}
	}
}

func TestSDKInAnExistingModule(t *testing.T) {
	t.Parallel()
	dir := folderWith(t, files{
		"go.mod":      []byte("// Ours.\r\nmodule shop\r\n\r\ngo 1.21\r\n\r\ntoolchain go1.22.1\r\n\r\nrequire golang.org/x/sync v0.1.0\r\n"),
		"web/main.go": []byte("package main\n\nimport _ \"" + sdkModule + "/client\"\n\nfunc main() {}\n"),
	})
	root, err := AddSDK(filepath.Join(dir, "web"))
	check(t, err)
	resolves(t, dir)
	if mod := read(t, filepath.Join(dir, "go.mod")); root != dir || !strings.HasPrefix(mod, "// Ours.") {
		t.Errorf("the module is in %s, and is:\n%s", root, mod)
	}
}

func TestRefresh(t *testing.T) {
	dir := t.TempDir()
	_, err := Init(dir, "")
	check(t, err)
	sdk, old := filepath.Join(dir, SDKFolder), []byte("package task")
	check(t, files{"task/old.go": old}.create(sdk))
	_, err = AddSDK(dir)
	failsWith(t, err, "old.go is not as gridctl wrote it")

	listed := read(t, filepath.Join(sdk, manifest)) + manifestLine("task/old.go", old)
	check(t, os.WriteFile(filepath.Join(sdk, manifest), []byte(listed), 0o666))
	_, err = AddSDK(dir)
	check(t, err)
	if entries, _ := os.ReadDir(filepath.Dir(sdk)); exists(filepath.Join(sdk, "task/old.go")) || len(entries) != 1 {
		t.Errorf("the old copy is left, among %v", entries)
	}
	if read(t, filepath.Join(dir, "go.sum")) != string(pinnedSums) || !strings.HasSuffix(read(t, filepath.Join(dir, "go.mod")), strings.TrimPrefix(string(pinnedModule), "module "+placeholder)) {
		t.Error("the same SDK has changed go.mod or go.sum")
	}
	_, err = AddSDK(sdk)
	failsWith(t, err, "Grid's own module")
}

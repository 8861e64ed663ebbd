package allowed

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func TestOnlyWhatLeadsInsideIsAllowed(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	var folders Folders
	err := errors.Join(
		os.MkdirAll("data/sub", 0o700), os.MkdirAll("data2/deep", 0o700), os.WriteFile("data/file", nil, 0o600),
		os.Symlink("data", "door"), os.Symlink("sub", "data/inner"), os.Symlink("../data2/deep", "data/out"),
		os.Symlink("../data2/later", "data/dangling"), os.Symlink("loop", "data/loop"), syscall.Mkfifo("data/pipe", 0o600),
		folders.Add("door"),
	)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"data": true, "data/file": true, "door/new/er/": true, "data/inner/new": true, "data/sub/../file": true,
		"data/*/a.{gz,zst}": true, "data/**": true,

		"": false, "data2/x": false, "data/../data2": false, "data/out": false, "data/out/new": false, "data/out/../new": false,
		"data/dangling": false, "data/dangling/new": false, "data/loop": false, "data/pipe": false, "data/new/../../x": false,
		"data*/x": false, "data/*/../../x": false, "data/{..,sub}/x": false, "data/out/*": false,
	} {
		if err := folders.CheckPattern(root + "/" + path); (err == nil) != want {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if folders.Check("data/file") == nil || (Folders{}).Check(root) == nil || folders.Add("data/file") == nil || folders.Add("") == nil {
		t.Error("a relative path, a path with no folders, or something that is no folder was allowed")
	}
}

package e2e

import (
	"debug/elf"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/internal/artifact"
	"github.com/grid/grid/internal/testbed"
)

var installWith = flag.String("install-with", "", "run TestInstall, which builds the release with this Task `program`")

// A newcomer types commands into a shell, in a folder of their own and with the go command's defaults.
type newcomer struct {
	t   *testing.T
	dir string
	env []string
}

func (n newcomer) do(script string) string {
	n.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = n.dir, bin.Command(append(n.env, "GOFLAGS=-buildvcs=auto", "GOWORK=auto")).Env
	printed, err := testbed.Output(cmd)
	if err != nil {
		n.t.Fatalf("%s: %v\n%s", script, err, printed)
	}
	return printed
}

// copyCheckout copies the files of this checkout, as they are now, without what builds leave in it.
func copyCheckout(t *testing.T, to string) {
	checkout := os.DirFS("..")
	check(t, fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch unwanted := slices.Contains([]string{".git", "bin", "dist", "bench"}, name); {
		case err != nil || unwanted && !entry.IsDir():
			return err
		case unwanted:
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		}
		return os.WriteFile(filepath.Join(to, name), must[[]byte](t)(fs.ReadFile(checkout, name)), 0o644)
	}))
}

func TestInstall(t *testing.T) {
	if *installWith == "" {
		t.Skip("task install:check runs it")
	}
	dir := t.TempDir()
	copyCheckout(t, filepath.Join(dir, "grid"))
	builder := newcomer{t, dir, []string{"TASK=" + *installWith, "GOBIN=" + filepath.Join(dir, "installed")}}
	commit := builder.do(`cd grid; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm all
		git tag v0.7.0; git rev-parse HEAD`)
	builder.do(`cd grid; go install ./cmd/...; "$TASK" release; mv dist ..; cd ..`)
	builder.do(`mv grid moved; cd moved; touch README.md; "$TASK" release; cmp dist/SHA256SUMS ../dist/SHA256SUMS; cd ..; rm -rf moved`)
	builder.do(`cd dist; sha256sum -c SHA256SUMS; tar xzf gridctl-v0.7.0-*.tar.gz; mv gridctl-v0.7.0-*/ ../released
		cd ../released; ls README.md docs/install.md completions/gridctl.bash completions/gridctl.zsh completions/gridctl.fish`)
	wantOnlyLibc(t, filepath.Join(dir, "released", "gridctl"))

	for _, way := range []string{"installed", "released"} {
		t.Run(way, func(t *testing.T) {
			home := t.TempDir()
			t.Cleanup(func() { awaitGone(t, home) })
			user := newcomer{t, t.TempDir(), []string{"GRID_HOME=" + home, "PATH=" + filepath.Join(dir, way) + ":" + os.Getenv("PATH")}}
			wantContains(t, user.do("gridctl version --format json"), `"version":"v0.7.0"`, strings.TrimSpace(commit), runtime.Version())
			wantContains(t, user.do("gridctl --version"), "v0.7.0")
			startsAModule(t, user)
			wantEqual(t, "SQL", user.do(`gridctl sql "SELECT 6 * 7" --format text`), "42\n")
			if way == "released" {
				buildsOtherPlugins(t, user)
			}
		})
	}
}

func wantOnlyLibc(t *testing.T, program string) {
	file := must[*elf.File](t)(elf.Open(program))
	for _, library := range must[[]string](t)(file.ImportedLibraries()) {
		name, _, _ := strings.Cut(library, ".")
		if !slices.Contains([]string{"libc", "libm", "libdl", "libpthread", "libresolv"}, name) && !strings.HasPrefix(name, "ld-linux") {
			t.Errorf("the release needs %s", library)
		}
	}
	check(t, file.Close())
}

const countedWords = `{"key":"a","value":2}` + "\n" + `{"key":"b","value":1}` + "\n"

func startsAModule(t *testing.T, user newcomer) {
	user.do(`echo a b a >in.txt; gridctl init 'My Tasks'; cd 'My Tasks'
		go test ./...; go vet ./...; go mod tidy -diff; test -z "$(gofmt -l .)"`)
	wantEqual(t, "submit", user.do(`gridctl submit 'My Tasks' --input in.txt`), countedWords)
	wantEqual(t, "the client", user.do(`cd 'My Tasks'; go run ./cmd/count ../in.txt`), "      2 \"a\"\n      1 \"b\"\n")
	user.do(`cd 'My Tasks'; git init -q; git add .; gridctl sdk; git diff --exit-code; test -z "$(git ls-files --others)"`)
}

func buildsOtherPlugins(t *testing.T, user newcomer) {
	user.do(`cd 'My Tasks'; go build -buildmode=plugin -o ../task.so .`)
	wantEqual(t, "a shared object", user.do(`gridctl submit task.so --input in.txt`), countedWords)

	user.do(`mkdir shop; cd shop; go mod init example.com/my-tasks; cp -R '../My Tasks/main.go' '../My Tasks/wordcount' .; gridctl sdk`)
	wantEqual(t, "an existing module", user.do(`gridctl submit ./shop --input in.txt`), countedWords)

	wantContains(t, user.do(`gridctl submit shop/wordcount --input in.txt 2>&1 || true`), "not package main")

	const other = "darwin/arm64" // which also shows that no cgo is needed
	check(t, artifact.With(t.Context(), filepath.Join(user.dir, "My Tasks"), other, func(a *artifact.Artifact) error {
		wantEqual(t, "platform", a.Binary.Platform, other)
		return nil
	}))
}

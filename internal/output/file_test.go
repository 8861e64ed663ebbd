package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.20q, error %v; want %.20q", path, got, err, want)
	}
}

func hasEntries(t *testing.T, folder string, want int) {
	t.Helper()
	if entries, err := os.ReadDir(folder); err != nil || len(entries) != want {
		t.Errorf("the folder holds %v, error %v; want %d entries", entries, err, want)
	}
}

func TestFileIsWholeOrUntouched(t *testing.T) {
	for _, name := range []string{"out", "out.gz", "out.zst"} {
		t.Chdir(t.TempDir())
		check(t, os.WriteFile(name, []byte("old"), 0o600))
		err := WriteFile(name, func(w io.Writer) error {
			check(t, writing("new")(w))
			holds(t, name, "old")
			return errBroken
		})
		if !errors.Is(err, errBroken) {
			t.Errorf("got error %v", err)
		}
		holds(t, name, "old")
		hasEntries(t, ".", 1)
	}
}

func TestLinksAndModeAreKept(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("a/b", 0o700))
	check(t, os.Symlink("a/b", "folder"))
	check(t, os.Symlink("../real", "a/b/link"))
	check(t, WriteFile("folder/link", writing("first")))
	holds(t, "a/real", "first")

	long := strings.Repeat("x", writebackStep+1)
	check(t, os.Chmod("a/real", 0o664))
	check(t, WriteFile("folder/link", writing(long)))
	holds(t, "a/real", long)
	if info, err := os.Stat("a/real"); err != nil || info.Mode() != 0o664 {
		t.Errorf("got %v, error %v", info, err)
	}
	hasEntries(t, "a", 2)
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	check(t, unix.Mkfifo(path, 0o600))
	check(t, CheckFile(path))
	reader, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	check(t, err)
	check(t, WriteFile(path, writing("rows")))
	if got, err := io.ReadAll(reader); err != nil || string(got) != "rows" {
		t.Errorf("read %q, error %v", got, err)
	}
	check(t, reader.Close())
}

func TestDescriptorIsAppendedTo(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	check(t, writing("before ")(f))
	check(t, WriteFile(fmt.Sprint("/dev/fd/", f.Fd()), writing("rows")))
	check(t, f.Close())
	holds(t, f.Name(), "before rows")
}

func TestCompression(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, open := range map[string]func(io.Reader) (io.Reader, error){
		"a.csv.GZ":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"a.csv.zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	} {
		for _, want := range []string{"rows", ""} {
			check(t, WriteFile(name, writing(want)))
			data, err := os.ReadFile(name)
			check(t, err)
			r, err := open(bytes.NewReader(data))
			check(t, err)
			if got, err := io.ReadAll(r); err != nil || string(got) != want || len(data) == 0 {
				t.Errorf("%s: %d bytes hold %q, error %v", name, len(data), got, err)
			}
		}
	}
}

func TestCheckFileAgreesWithWriteFile(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("file", nil, 0o400))
	check(t, os.Symlink("loop", "loop"))
	check(t, os.Mkdir("locked", 0o500))
	refused := map[string]string{
		"":                       "no name",
		".":                      "name a file inside it",
		"missing/":               "create its folder first",
		"missing/out":            "cannot write missing/out: no such file or directory; create its folder first",
		"file/out":               "part of the path is a file",
		"loop":                   "repair the links",
		strings.Repeat("n", 300): "shorter name",
	}
	if os.Getuid() != 0 {
		refused["file"], refused["locked/out"] = "writable", "writable"
	}
	for path, want := range refused {
		failsWith(t, CheckFile(path), want)
		failsWith(t, WriteFile(path, writing("x")), want)
	}
	check(t, CheckFile(strings.Repeat("n", 255)))
	hasEntries(t, ".", 3)
}

func BenchmarkWriteFile(b *testing.B) {
	rows, size := repeated(b, strings.Repeat("x", 99), 1_000_000)
	path := filepath.Join(b.TempDir(), "out.txt")
	b.SetBytes(size)
	for b.Loop() {
		if err := WriteFile(path, func(w io.Writer) error { return Write(w, rows, Options{Format: Text}) }); err != nil {
			b.Fatal(err)
		}
	}
}

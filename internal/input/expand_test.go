package input

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func makeTree(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/b.txt", "d/a.txt", "d/.hidden", "d/.git/x.txt", "d/sub/c.csv", "far/e.txt", "odd[1].txt", "odd1.txt", "broken/ok"} {
		writeFile(t, name, "")
	}
	for link, target := range map[string]string{"d/sub/up": "../..", "d/sub/self": ".", "d/z": "../far", "d/twin": "a.txt", "broken/link": "gone"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
}

func TestExpand(t *testing.T) {
	makeTree(t)
	for patterns, want := range map[string]string{
		"d":                   "d/a.txt d/b.txt d/sub/c.csv d/z/e.txt",
		"d/*":                 "d/a.txt d/b.txt d/sub/c.csv d/z/e.txt",
		"d/**/*.{csv,txt}":    "d/a.txt d/b.txt d/sub/c.csv",
		"d/b.txt - ./d/*.txt": "d/b.txt - d/a.txt",
		"d/.hidden d/.g*":     "d/.hidden d/.git/x.txt",
		"odd[1].txt":          "odd[1].txt",
		"odd[12].txt":         "odd1.txt",
	} {
		if got, err := Expand(strings.Fields(patterns)); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %s", patterns, got, err, want)
		}
	}
}

func TestExpandRefusals(t *testing.T) {
	makeTree(t)
	for patterns, want := range map[string]string{
		"nope.txt": "nope.txt: no such file or directory; check the path",
		"d/*.log":  "d/*.log: no file matches",
		"d/[":      "not a valid glob",
		"- d -":    "standard input can be read only once",
		"broken":   "broken/link: the link leads nowhere",
	} {
		if _, err := Expand(strings.Fields(patterns)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", patterns, err, want)
		}
	}
}

func TestPipeByName(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.WriteString("piped\n"); err != nil || w.Close() != nil {
		t.Fatal("cannot fill the pipe")
	}
	names, err := Expand([]string{fmt.Sprintf("/dev/fd/%d", r.Fd())})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(names[0], nil, Options{})
	if err != nil || r.Close() != nil {
		t.Fatal("cannot open the pipe:", err)
	}
	if _, texts, err := drain(s); err != nil || strings.Join(texts, "") != "piped\n" || s.InPlace() {
		t.Errorf("got %q, %v, in place %v", texts, err, s.InPlace())
	}
}

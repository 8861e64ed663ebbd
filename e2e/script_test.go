package e2e

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/grid/grid/internal/testbed"
)

// TestScripts runs testdata/script, each script with a lone node of its own on $GRID_HOME.
// The built plugins are in $BIN, and schedules may use the folder named allowed.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			allowed := filepath.Join(env.WorkDir, "allowed")
			if err := os.MkdirAll(allowed, 0o700); err != nil {
				return err
			}
			c, err := testbed.Start(bin, filepath.Join(env.WorkDir, ".nodes"), []string{"--slots", "2", "--start-timeout", "4s", "--allow-dir", allowed})
			if err != nil {
				return err
			}
			env.Defer(c.Stop)
			env.Setenv("GRID_HOME", c.Nodes[0].Home)
			env.Setenv("SERVER", c.Nodes[0].Listen)
			env.Setenv("TOKEN", c.Token)
			env.Setenv("BIN", string(bin))
			env.Setenv("PATH", string(bin)+string(filepath.ListSeparator)+env.Getenv("PATH"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"refuse":   refuse,
			"compress": compress,
			"foreign":  foreign,
			"keep": func(ts *testscript.TestScript, _ bool, args []string) { // keep NAME: standard output, as a variable
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
		},
	})
}

// refuse STATUS ARGS...: gridctl exits with the status, one line of error and no output.
func refuse(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("gridctl", args[1:]...)
	if err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
	if stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr"); stdout != "" || strings.Count(stderr, "\n") != 1 {
		ts.Fatalf("want one line of error and no output")
	}
}

// compress FILE FILE.gz|FILE.zst
func compress(ts *testscript.TestScript, _ bool, args []string) {
	var packed bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&packed)
	if strings.HasSuffix(args[1], ".zst") {
		var err error
		w, err = zstd.NewWriter(&packed)
		ts.Check(err)
	}
	_, err := io.WriteString(w, ts.ReadFile(args[0]))
	ts.Check(err)
	ts.Check(w.Close())
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), packed.Bytes(), 0o600))
}

// foreign PLUGIN COPY: a copy whose build information names another system.
// Building one would take compiling every dependency again.
func foreign(ts *testscript.TestScript, _ bool, args []string) {
	other := ("plan9" + strings.Repeat("x", len(runtime.GOOS)))[:len(runtime.GOOS)]
	program := strings.ReplaceAll(ts.ReadFile(args[0]), "GOOS="+runtime.GOOS, "GOOS="+other)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(program), 0o600))
}

package artifact

import (
	"context"
	_ "embed" // the loader's source
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed loader/main.go
var loaderSource []byte

// WithLoader calls use with a program that opens the shared object and serves its tasks.
//
// Go opens a shared object only if every package that it has in common with the program was built
// identically. gridctl itself would hardly ever qualify, so the loader imports nothing but the
// standard library and is built here, with the shared object's own toolchain and flags.
func (a *Artifact) WithLoader(ctx context.Context, use func(file string) error) error {
	version, _, _ := strings.Cut(a.info.GoVersion, " ")
	env := []string{"GOTOOLCHAIN=" + version, "GOWORK=off", "GOFLAGS=-buildvcs=false"}
	flags := []string{"-ldflags=-s -w"}
	for _, s := range a.info.Settings {
		switch {
		case slices.Contains([]string{"-trimpath", "-race", "-tags", "-gcflags", "-asmflags"}, s.Key):
			flags = append(flags, s.Key+"="+s.Value)
		case s.Key == "CGO_ENABLED" || strings.HasPrefix(s.Key, "GO"):
			env = append(env, s.Key+"="+s.Value)
		}
	}
	return withBuildDir(ctx, strings.Join(slices.Concat(env, flags), "\x00"), func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "main.go"), loaderSource, 0o600); err != nil {
			return err
		}
		if err := goBuild(ctx, dir, env, append(flags, "-o", "loader", "main.go")...); err != nil {
			return fmt.Errorf("%s is a shared object, whose loader must be built with %s; or build it without -buildmode=plugin: %w",
				a.Path, version, err)
		}
		return use(filepath.Join(dir, "loader"))
	})
}

package artifact

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// unusedFor is how long a build stays in the cache after its last use.
const unusedFor = 7 * 24 * time.Hour

// withPackage builds a package folder. The file stays in the user's cache, because go build then
// skips linking when nothing has changed. It names no commit, so that one elsewhere makes no new plugin.
func withPackage(ctx context.Context, dir, platform string, use func(file string) error) error {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	goos, goarch, _ := strings.Cut(platform, "/")
	return withBuildDir(ctx, abs+"\x00"+platform, func(out string) error {
		file := filepath.Join(out, filepath.Base(abs))
		err := goBuild(ctx, abs, []string{"GOOS=" + goos, "GOARCH=" + goarch}, "-buildmode=exe", "-buildvcs=false", "-ldflags=-s -w", "-o", file, ".")
		if err != nil && strings.Contains(err.Error(), "requires exactly one main package") {
			return fmt.Errorf("%s is not a Grid plugin: it is not package main; give the folder whose main calls Serve on a task.Set", dir)
		} else if err != nil {
			return fmt.Errorf("build %s: %w", dir, err)
		}
		return use(file)
	})
}

// withBuildDir gives use the cache folder for a key, to itself.
func withBuildDir(ctx context.Context, key string, use func(dir string) error) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return fmt.Errorf("find a folder to build in: %w", err)
	}
	root := filepath.Join(cache, "grid", "build")
	dir := filepath.Join(root, fmt.Sprintf("%.12x", sha256.Sum256([]byte(key))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := os.Chtimes(dir, time.Time{}, time.Now()); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // the lock ends with the process at the latest
	prune(root)
	return use(dir)
}

// prune removes old builds, as far as it can: they are only a cache.
func prune(root string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedFor {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
}

func goBuild(ctx context.Context, dir string, env []string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", append([]string{"build"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("the go command is not on the PATH; install Go, or give a file from a plain go build")
	case err != nil && len(output) > 0:
		return errors.New(strings.TrimSpace(string(output)))
	}
	return err
}

// BuildHere builds a package folder for this machine, with its symbols, and for a debugger without optimisations.
func BuildHere(ctx context.Context, dir, file string, debug bool) error {
	args := []string{"-o", file, "."}
	if debug {
		args = append([]string{"-gcflags=all=-N -l"}, args...)
	}
	if err := goBuild(ctx, dir, []string{"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}, args...); err != nil {
		return fmt.Errorf("build %s: %w", dir, err)
	}
	return nil
}

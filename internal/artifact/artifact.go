// Package artifact turns what a user names as a plugin into files that a node can run.
// It refuses anything else from the file's build information, without running it.
package artifact

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
)

// An Artifact is a plugin's files on this machine.
type Artifact struct {
	Path   string
	Size   int64
	Binary protocol.Binary // without its Loader

	info *buildinfo.BuildInfo
}

// Open examines a built plugin.
func Open(path string) (*Artifact, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if stat.Size() > limit.Plugin {
		return nil, fmt.Errorf("%s takes %s, but a plugin may take %s; keep data in a dataset",
			path, humanize.IBytes(uint64(stat.Size())), humanize.IBytes(limit.Plugin))
	}
	var info *buildinfo.BuildInfo
	if stat.Mode().IsRegular() {
		info, err = buildinfo.ReadFile(path)
	}
	switch {
	case errors.Is(err, os.ErrPermission):
		return nil, err
	case info == nil:
		return nil, fmt.Errorf("%s is not a Grid plugin: it is not a Go program; give a package folder, or a file from go build", path)
	case !slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return m.Path == "github.com/hashicorp/go-plugin" }):
		return nil, fmt.Errorf("%s is not a Grid plugin: it does not use package task; its main must call Serve on a task.Set", path)
	}
	a := &Artifact{Path: path, Size: stat.Size(), info: info}
	a.Binary.Platform = a.setting("GOOS") + "/" + a.setting("GOARCH")
	a.Binary.Hash, err = Hash(path)
	return a, err
}

// Shared reports whether the plugin is a shared object, which needs a loader.
func (a *Artifact) Shared() bool { return a.setting("-buildmode") == "plugin" }

func (a *Artifact) setting(key string) string {
	for _, s := range a.info.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// Hash returns a file's SHA-256 in hex.
func Hash(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// With calls use with the plugin at path, building it for the platform if that is a package folder.
// The files stay as they are until use returns.
func With(ctx context.Context, path, platform string, use func(*Artifact) error) error {
	open := func(file string) error {
		a, err := Open(file)
		if err != nil {
			return err
		}
		return use(a)
	}
	if stat, err := os.Stat(path); err == nil && stat.IsDir() {
		return withPackage(ctx, path, platform, open)
	}
	return open(path)
}

// Package version says which build of Grid is running.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// The linker sets these for a release. Other builds have what the go command knows.
var release, commit string

// A Build describes a program.
type Build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Running describes this program.
func Running() Build {
	var recorded Build
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "(devel)" {
			recorded.Version = info.Main.Version
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				recorded.Commit = setting.Value
			}
		}
	}
	return Build{
		Version:  cmp.Or(release, recorded.Version, "devel"),
		Commit:   cmp.Or(commit, recorded.Commit, "unknown"),
		Go:       runtime.Version(),
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

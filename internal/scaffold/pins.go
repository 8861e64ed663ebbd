package scaffold

import (
	_ "embed" // the pins
	"go/version"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

//go:generate go test -run TestPins -update

// The pins are what go mod tidy makes of Grid's own requirements, for the SDK alone and for a new module.
var (
	//go:embed pins/sdk.mod
	pinnedSDK []byte
	//go:embed pins/module.mod
	pinnedModule []byte
	//go:embed pins/module.sum
	pinnedSums []byte
)

func parsePins() (*modfile.File, error) { return modfile.Parse("module.mod", pinnedModule, nil) }

// requireSDK returns a go.mod with the SDK, and with at least the pinned versions of what that needs.
func requireSDK(mod *modfile.File) ([]byte, error) {
	pins, err := parsePins()
	if err != nil {
		return nil, err
	}
	if mod.Go == nil || version.Compare("go"+mod.Go.Version, "go"+pins.Go.Version) < 0 {
		if err := mod.AddGoStmt(pins.Go.Version); err != nil {
			return nil, err
		}
	}
	if mod.Toolchain != nil && version.Compare(mod.Toolchain.Name, "go"+mod.Go.Version) <= 0 {
		mod.DropToolchainStmt() // as the go command would insist
	}
	required := map[string]modfile.Require{}
	for _, r := range slices.Concat(mod.Require, pins.Require) {
		merged, ok := required[r.Mod.Path]
		if !ok {
			merged.Indirect = r.Indirect
		}
		if !ok || semver.Compare(r.Mod.Version, merged.Mod.Version) > 0 {
			merged.Mod = r.Mod
		}
		required[r.Mod.Path] = merged
	}
	var list []*modfile.Require
	for _, r := range required {
		list = append(list, &r)
	}
	mod.SetRequireSeparateIndirect(list)
	if err := mod.AddReplace(sdkModule, "", "./"+SDKFolder, ""); err != nil {
		return nil, err
	}
	mod.Cleanup()
	return mod.Format()
}

// withPinnedSums returns a go.sum with the pinned lines that it lacks at its end.
func withPinnedSums(sums string) string {
	if sums != "" && !strings.HasSuffix(sums, "\n") {
		sums += "\n"
	}
	for line := range strings.Lines(string(pinnedSums)) {
		if !strings.Contains(sums, strings.TrimSpace(line)) {
			sums += line
		}
	}
	return sums
}

package scaffold

import (
	"crypto/sha256"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/grid/grid"
	"github.com/grid/grid/internal/version"
)

// SDKFolder is where a module keeps its copy of the SDK. With a go.mod of its own, it is no part of ./...
const SDKFolder = "third_party/grid"

const (
	sdkModule = "github.com/grid/grid"

	// manifest lists the files of a copy, so that it can be told from one that somebody has changed.
	manifest = "SHA256SUMS"
)

// sdkRoots are the public packages, and the one whose source another embeds.
var sdkRoots = []string{
	"affinity", "cache", "client", "job", "plugins", "scheduler", "sqldriver", "task", "task/tasktest",
	"internal/artifact/loader",
}

const sdkReadme = `# Grid's SDK

This is a copy of Grid's Go packages, from gridctl %s. Commit it, and leave it as it is.
After an upgrade of gridctl, ` + "`gridctl sdk`" + ` replaces it.
`

func sdkFiles() (files, error) {
	all := files{
		"go.mod":         pinnedSDK,
		"README.md":      fmt.Appendf(nil, sdkReadme, version.Running().Version),
		".gitattributes": []byte("* -text linguist-vendored\n"),
	}
	for queue := slices.Clone(sdkRoots); len(queue) > 0; queue = queue[1:] {
		imported, err := all.addPackage(queue[0])
		if err != nil {
			return nil, err
		}
		queue = append(queue, imported...)
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(all)) {
		sums = append(sums, manifestLine(name, all[name])...)
	}
	all[manifest] = sums
	return all, nil
}

func manifestLine(name string, content []byte) string {
	return fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name)
}

// addPackage adds what is missing of a package, for every platform and without its tests.
// It returns the packages of Grid's that those files import.
func (all files) addPackage(dir string) (imported []string, err error) {
	entries, err := fs.ReadDir(grid.Source, dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := dir + "/" + entry.Name()
		if entry.IsDir() || strings.HasSuffix(name, "_test.go") || all[name] != nil {
			continue
		}
		if all[name], err = grid.Source.ReadFile(name); err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, all[name], parser.ImportsOnly)
		if err != nil {
			return nil, err
		}
		for _, spec := range file.Imports {
			if ours, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), sdkModule+"/"); ok {
				imported = append(imported, ours)
			}
		}
	}
	return imported, nil
}

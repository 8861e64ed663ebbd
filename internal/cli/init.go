package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/scaffold"
	"github.com/grid/grid/internal/version"
)

func initCommand() *cobra.Command {
	var module string
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Start a Go module with a task, its test and a client",
		Long: `Start a Go module with a word-count task, its test, a client and a copy of Grid's SDK.
No file that is there already is changed.`,
		Example: "  gridctl init words\n  gridctl init . --module example.com/shop/tasks",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return runInit(args[0], module) },
	}
	cmd.Flags().Func("module", "the module's `path` (by default example.com/ and the folder's name)", func(path string) error {
		module = path
		return scaffold.CheckPath(path)
	})
	return cmd
}

func runInit(dir, module string) error {
	if dir == "" {
		return usagef("the folder has no name; give . for this one")
	}
	notes, err := scaffold.Init(dir, module)
	if err != nil {
		return err
	}
	next := "wrote a module with a word-count task; next:\n"
	if dir = filepath.Clean(dir); dir != "." {
		next += "  cd " + shellPath(dir) + "\n"
	}
	next += "  go test ./...\n  gridctl submit . --input README.md"
	fmt.Fprintln(os.Stderr, printable(strings.Join(append(notes, next), "\n")))
	return nil
}

var plainPath = regexp.MustCompile(`^[\pL\pN_./-]+$`)

// shellPath returns a path as a shell's argument.
func shellPath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainPath.MatchString(path) {
		return path
	}
	return shellQuoted(path)
}

func shellQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func sdkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sdk [DIR]",
		Short: "Add Grid's SDK to a Go module, or refresh it after an upgrade",
		Long: `Add Grid's SDK to a Go module, or refresh it after an upgrade of gridctl.

It is copied to ` + scaffold.SDKFolder + `, and go.mod and go.sum get what it needs.
A copy that somebody has changed is not replaced.`,
		Example: "  gridctl sdk\n  gridctl sdk ~/src/shop",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return runSDK(append(args, ".")[0]) },
	}
}

func runSDK(dir string) error {
	root, err := scaffold.AddSDK(dir)
	if err != nil {
		return err
	}
	next := "go mod tidy"
	if _, err := os.Stat(filepath.Join(root, "vendor", "modules.txt")); err == nil {
		next += " and go mod vendor"
	}
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf("%s has the SDK of gridctl %s; once your code imports it, run %s",
		filepath.Join(root, scaffold.SDKFolder), version.Running().Version, next)))
	return nil
}

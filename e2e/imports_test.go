package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/grid/grid/"

func goList(t *testing.T, format, pattern string) []string {
	return strings.Fields(output(t, exec.Command("go", "list", "-f", format, module+pattern)))
}

func TestImportRules(t *testing.T) {
	t.Parallel()
	for pattern, allowed := range map[string][]string{
		"affinity":     {},
		"job":          {"affinity", "internal"},
		"cache":        {"affinity", "internal"},
		"scheduler":    {"job", "affinity"},
		"plugins":      {"job", "internal"},
		"task/...":     {"job", "cache", "affinity", "plugins", "task", "internal"},
		"client":       {"job", "cache", "affinity", "internal"},
		"sqldriver":    {"client", "cache", "affinity", "internal"},
		"cmd/...":      {"internal"},
		"examples/...": {"job", "task", "cache", "client", "sqldriver", "examples"},
	} {
		for _, imported := range goList(t, `{{join .Imports " "}}`, pattern) {
			ours, ok := strings.CutPrefix(imported, module)
			if top, _, _ := strings.Cut(ours, "/"); ok && !slices.Contains(allowed, top) {
				t.Errorf("%s imports %s", pattern, ours)
			}
		}
	}
	for _, imported := range goList(t, `{{join .Imports " "}}`, "scheduler") {
		if slices.Contains([]string{"os", "io", "net", "sync", "context", "math/rand", "math/rand/v2"}, imported) {
			t.Errorf("the scheduler is pure, but imports %s", imported)
		}
	}
}

func TestTasksLinkNoParquet(t *testing.T) {
	t.Parallel()
	for _, dependency := range goList(t, `{{join .Deps " "}}`, "task") {
		if strings.Contains(dependency, "parquet") {
			t.Errorf("task links %s", dependency)
		}
	}
}

func TestUsersLinkNoServerAndNoCgo(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"task/...", "client", "sqldriver"} {
		for _, dependency := range goList(t, `{{join .Deps " "}}`, pattern) {
			if strings.Contains(dependency, "nats-server") || strings.Contains(dependency, "yaml") || strings.Contains(dependency, "prometheus") || strings.Contains(dependency, "duckdb") {
				t.Errorf("%s links %s", pattern, dependency)
			}
		}
		cgo := output(t, exec.Command("go", "list", "-deps", "-f", `{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}`, module+pattern))
		wantEqual(t, pattern+" needs cgo for", strings.TrimSpace(cgo), "")
	}
}

func TestOnePackageImportsDuckDB(t *testing.T) {
	t.Parallel()
	for _, edge := range goList(t, `{{range .Imports}}{{$.ImportPath}}>{{.}} {{end}}`, "...") {
		importer, imported, _ := strings.Cut(edge, ">")
		if strings.Contains(imported, "duckdb") && !strings.HasPrefix(importer, module+"internal/sql/duck") {
			t.Errorf("%s imports %s", importer, imported)
		}
	}
}

package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

var goName = regexp.MustCompile(`\b([a-z]+)\.([A-Z][A-Z]*[a-z]\w*)`) // but not a placeholder, as in cache.NAME

func TestGoNamesExist(t *testing.T) {
	declared := map[string]map[string]bool{}
	for _, dir := range []string{"affinity", "cache", "client", "job", "plugins", "scheduler", "sqldriver", "task", "task/tasktest"} {
		declared[path.Base(dir)] = declarations(t, dir)
	}
	for _, p := range readPages(t) {
		for _, m := range goName.FindAllStringSubmatch(strings.Join(p.spans, "\n"), -1) {
			if names, ours := declared[m[1]]; ours && !names[m[2]] {
				t.Errorf("%s names %s, which does not exist", p.path, m[0])
			}
		}
	}
}

// declarations returns the names at the top level of a package.
func declarations(t *testing.T, dir string) map[string]bool {
	files, err := filepath.Glob(filepath.Join(checkout, dir, "*.go"))
	check(t, err)
	names := map[string]bool{}
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		tree, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		check(t, err)
		ast.Inspect(tree, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				names[node.Name.Name] = names[node.Name.Name] || node.Recv == nil
			case *ast.TypeSpec:
				names[node.Name.Name] = true
			case *ast.ValueSpec:
				for _, name := range node.Names {
					names[name.Name] = true
				}
			default:
				return true
			}
			return false
		})
	}
	return names
}

var taskfileCommand = regexp.MustCompile(`(?m)^task ([a-z][\w:-]*)`)

func TestTaskfileCommandsExist(t *testing.T) {
	var taskfile struct{ Tasks map[string]yaml.Node }
	check(t, yaml.Unmarshal([]byte(readFile(t, filepath.Join(checkout, "Taskfile.yml"))), &taskfile))
	for _, p := range readPages(t) {
		for _, m := range taskfileCommand.FindAllStringSubmatch(p.unrunText(), -1) {
			if _, ok := taskfile.Tasks[m[1]]; !ok {
				t.Errorf("%s names %s, which the Taskfile lacks", p.path, m[0])
			}
		}
	}
}

// unrunText returns the page's code that no test runs, a command a line.
func (p *page) unrunText() string {
	lines := strings.Join(p.spans, "\n")
	for _, b := range p.blocks {
		if b.notRun != "" {
			lines += "\n" + strings.ReplaceAll(b.text, "\\\n", " ")
		}
	}
	return lines
}

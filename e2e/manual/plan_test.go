package manual

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A plan is a page and its scaffold, made into one shell script with its files.
type plan struct {
	script strings.Builder
	files  map[string]string
	quotes []quote

	page     *page
	scaffold scaffold
	site     site
	pending  []*block // not yet in the script or a file
	errs     []error
}

// A quote is output that a page shows.
type quote struct {
	block *block
	text  string
	file  string // in which the script leaves the real output
}

// These are within the scratch folder.
const (
	steps   = ".steps"       // the folder of the script and its output
	goTests = "page_test.go" // which run last
)

var reference = regexp.MustCompile(`(?m)^[ \t]*@ (.+)\n`)

func makePlan(p *page, s scaffold, at site) (*plan, error) {
	pl := &plan{page: p, scaffold: s, site: at, files: map[string]string{}}
	pl.pending = slices.DeleteFunc(slices.Clone(p.blocks), func(b *block) bool { return b.notRun != "" || b.excerpt != "" })
	for _, r := range s.replacements {
		if !slices.ContainsFunc(pl.pending, func(b *block) bool { return strings.Contains(b.text, r[0]) }) {
			pl.failf("%s: no block has %q, which its scaffold replaces", p.path, r[0])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		pl.files[name] = reference.ReplaceAllStringFunc(s.files[name], func(line string) string { return pl.include(name, line) })
	}
	for line := range strings.Lines(s.script) {
		if !reference.MatchString(line) {
			pl.script.WriteString(line)
		} else if i := pl.find(line); i >= 0 {
			pl.runBlocks(i)
			pl.run(pl.take(0), true)
		}
	}
	pl.runBlocks(len(pl.pending))
	if _, ok := pl.files[goTests]; ok {
		pl.script.WriteString("step='the Go tests'; run go test -count 1 -ldflags='-s -w' .\n")
	}
	return pl, errors.Join(pl.errs...)
}

func (pl *plan) failf(format string, args ...any) {
	pl.errs = append(pl.errs, fmt.Errorf(format, args...))
}

// find returns the index of the first pending block that a line "@ TEXT" stands for, or -1.
func (pl *plan) find(line string) int {
	beginning := reference.FindStringSubmatch(line)[1]
	i := slices.IndexFunc(pl.pending, func(b *block) bool { return strings.HasPrefix(b.text, beginning) })
	if i < 0 {
		pl.failf("%s: no block is left that begins with %q, as its scaffold expects", pl.page.path, beginning)
	}
	return i
}

// take removes a pending block, and returns it as it runs.
func (pl *plan) take(i int) *block {
	b := *pl.pending[i]
	pl.pending = slices.Delete(pl.pending, i, i+1)
	text, err := pl.scaffold.localize(&b, pl.site)
	b.text, pl.errs = text, append(pl.errs, err)
	return &b
}

// include returns the block that a line of a file stands for.
func (pl *plan) include(file, line string) string {
	i := pl.find(line)
	if i < 0 {
		return ""
	}
	b := pl.take(i)
	if !pl.uses(file) {
		pl.failf("%v: the block goes into %s, which nothing uses", b, file)
	}
	return b.text
}

// uses reports whether the page or its scaffold names a file, or the package of a Go file.
func (pl *plan) uses(file string) bool {
	name := file
	if filepath.Ext(file) == ".go" {
		name = "./" + filepath.Dir(file)
	}
	return file == goTests || pl.scaffold.mentions(name) ||
		slices.ContainsFunc(pl.page.blocks, func(b *block) bool { return strings.Contains(b.text, name) })
}

func (pl *plan) runBlocks(n int) {
	for range n {
		pl.run(pl.take(0), false)
	}
}

// run adds a block to the script. Only one that the script has named can be the output of what came before.
func (pl *plan) run(b *block, named bool) {
	switch {
	case b.language == "sh":
		pl.step(b, b.text)
	case b.language == "sql":
		pl.step(b, "gridctl sql <<'END OF BLOCK'\n"+b.text+"END OF BLOCK\n")
	case strings.HasPrefix(b.text, "$ "):
		for _, exchange := range strings.Split("\n"+b.text, "\n$ ")[1:] {
			command, output, _ := strings.Cut(exchange, "\n")
			if output == "" {
				pl.step(b, command+"\n")
			} else {
				pl.step(b, "{ "+command+"\n} || true\n") // what it prints tells how it went
				pl.compare(b, output)
			}
		}
	case named && b.language != "go":
		pl.compare(b, b.text)
	default:
		pl.failf("%v: nothing tests this block; see \"The manual's test\" in docs/architecture.md", b)
	}
}

func (pl *plan) step(b *block, commands string) {
	fmt.Fprintf(&pl.script, "step=%v; capture; {\n%s} >\"$out\" 2>&1\n", b, commands)
}

func (pl *plan) compare(b *block, text string) {
	file := filepath.Join(pl.site["WORK"], steps, fmt.Sprint("quote", len(pl.quotes)))
	pl.quotes = append(pl.quotes, quote{b, text, file})
	fmt.Fprintf(&pl.script, "cp \"$out\" '%s'\n", file)
}

// nowhere is a site for plans that do not run.
func nowhere() site {
	at := site{"WORK": "/work", "POSTGRES": "127.0.0.1:10000", "NATS": "127.0.0.1:10000"}
	for i := 1; i <= addresses; i++ {
		at.addAddress(i, fmt.Sprint("127.0.0.1:", 10000+i))
	}
	return at
}

func TestEveryBlockIsTested(t *testing.T) {
	for _, p := range readPages(t) {
		if _, err := makePlan(p, readScaffold(t, p.name()), nowhere()); err != nil {
			t.Error(err)
		}
	}
}

func TestExcerpts(t *testing.T) {
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.excerpt == "" {
				continue
			}
			file := filepath.Join(checkout, p.resolve(b.excerpt))
			if !shows(readFile(t, file), b.text) {
				t.Errorf("%v: the block is not in %s", b, b.excerpt)
			}
			if tests, _ := filepath.Glob(filepath.Join(filepath.Dir(file), "*_test.go")); len(tests) == 0 { // the pattern is sound
				t.Errorf("%v: %s has no tests beside it", b, b.excerpt)
			}
		}
	}
}

func TestPlansAreRefused(t *testing.T) {
	for _, c := range []struct{ language, text, scaffold, want string }{
		{"", "gridctl nodes", "", "nothing tests"},
		{"go", "x := 1", "@ x\n", "nothing tests"},
		{"go", "x := 1", "-- unused/main.go --\n@ x\n", "nothing uses"},
		{"yaml", "a: 1", "-- a.yaml --\n@ a\n", "nothing uses"},
		{"sh", "true", "@ false\n", "no block is left"},
		{"sh", "true", "-- replace --\nfalse => true\n", "no block has"},
		{"sh", "gridctl nodes --server a:7420", "", "a:7420 is not"},
		{"sh", "gridctl node --listen :7420", "", ":7420 is not"},
		{"sh", "gridctl nodes --server a:7420,b:7420", "-- replace --\na:7420 => $ADDR1\n", "b:7420 is not"},
		{"sql", "OPTIONS ('url' = 'postgres://u@db.example.com/crm')", "", "db.example.com is not"},
	} {
		p := parsePage("page.md", fmt.Appendf(nil, "```%s\n%s\n```\n", c.language, c.text))
		if _, err := makePlan(p, parseScaffold(c.scaffold), nowhere()); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

// Package manual tests README.md and the pages in docs by what they say themselves.
//
// go test checks their links and Go names, and that each fenced block has a way to be tested.
// With -pages, it also runs them. docs/architecture.md describes the ways.
package manual

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const checkout = "../.."

// A page is a Markdown file.
type page struct {
	path     string // from the checkout
	blocks   []*block
	spans    []string // of code, within prose
	links    []string
	headings []string
}

// A block is code or output that a page sets apart.
type block struct {
	page     string
	line     int // of its text
	language string
	text     string

	notRun  string // the reason, from <!-- not run: REASON -->
	excerpt string // the file, from <!-- from FILE -->
}

func (b *block) String() string { return fmt.Sprintf("%s:%d", b.page, b.line) }

func readPages(t *testing.T) (pages []*page) {
	paths, err := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	check(t, err)
	for _, path := range append(paths, filepath.Join(checkout, "README.md")) {
		name, err := filepath.Rel(checkout, path)
		check(t, err)
		pages = append(pages, parsePage(name, []byte(readFile(t, path))))
	}
	return pages
}

func parsePage(path string, source []byte) *page {
	p := &page{path: path}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // which gives no error
		if entering {
			p.add(node, source)
		}
		return ast.WalkContinue, nil
	})
	return p
}

func (p *page) add(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		p.addBlock(node, string(node.Language(source)), source)
	case *ast.CodeBlock:
		p.addBlock(node, "", source)
	case *ast.CodeSpan:
		p.spans = append(p.spans, plainText(node, source))
	case *ast.Link:
		p.links = append(p.links, string(node.Destination))
	case *ast.Image:
		p.links = append(p.links, string(node.Destination))
	case *ast.Heading:
		p.headings = append(p.headings, plainText(node, source))
	}
}

var mark = regexp.MustCompile(`^<!-- (?:not run: (.+)|from (\S+)) -->`)

func (p *page) addBlock(node ast.Node, language string, source []byte) {
	b := &block{page: p.path, language: language, text: string(node.Lines().Value(source))}
	if node.Lines().Len() > 0 {
		b.line = 1 + bytes.Count(source[:node.Lines().At(0).Start], []byte("\n"))
	}
	if comment, ok := node.PreviousSibling().(*ast.HTMLBlock); ok {
		if m := mark.FindStringSubmatch(string(comment.Lines().Value(source))); m != nil {
			b.notRun, b.excerpt = m[1], m[2]
		}
	}
	p.blocks = append(p.blocks, b)
}

func plainText(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plainText(child, source))
	}
	return all.String()
}

// name is the page's file name without its extension.
func (p *page) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".md") }

// resolve returns the path from the checkout of a file that the page names.
func (p *page) resolve(relative string) string { return filepath.Join(filepath.Dir(p.path), relative) }

var gap = regexp.MustCompile(`…|(?m)^\s*\.\.\.$`)

// shows reports whether text has all that a page quotes of it, whatever the spacing.
// In the quote, … or a line of three dots stands for anything.
func shows(text, quote string) bool {
	rest := " " + strings.Join(strings.Fields(text), " ") + " "
	for _, part := range gap.Split(" "+quote+" ", -1) {
		var found bool
		if _, rest, found = strings.Cut(rest, spaces.ReplaceAllString(part, " ")); !found {
			return false
		}
		if strings.TrimRight(part, " \t\n") != part {
			rest = " " + rest // which the next part may begin with
		}
	}
	return true
}

var spaces = regexp.MustCompile(`\s+`)

func TestShows(t *testing.T) {
	const text = "a := 12\n\tb(c)\n\treturn a\n"
	for quote, want := range map[string]bool{
		"a := 12 b(c)":             true,
		"b(…)":                     true,
		"a := 12\n\t...\nreturn a": true,
		"a := 1":                   false,
		"return a … b(c)":          false,
		"b(...)":                   false,
	} {
		if shows(text, quote) != want {
			t.Errorf("%q: want %v", quote, want)
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

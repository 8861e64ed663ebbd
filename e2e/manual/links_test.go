package manual

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestLinks(t *testing.T) {
	pages := readPages(t)
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.path] = p.anchors()
	}
	for _, p := range pages {
		for _, link := range p.links {
			target, err := url.Parse(link)
			check(t, err)
			if target.IsAbs() {
				continue
			}
			path := p.path
			if target.Path != "" {
				path = p.resolve(target.Path)
			}
			if _, err := os.Stat(filepath.Join(checkout, path)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.path, link)
			} else if target.Fragment != "" && !slices.Contains(anchors[path], target.Fragment) {
				t.Errorf("%s links to %s, but there is no such heading", p.path, link)
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	pages := readPages(t)
	readme := pages[slices.IndexFunc(pages, func(p *page) bool { return p.name() == "README" })]
	for _, p := range pages {
		if p != readme && !slices.Contains(readme.links, p.path) {
			t.Errorf("the README has no link to %s", p.path)
		}
	}
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors returns those that GitHub gives the headings.
func (p *page) anchors() (anchors []string) {
	seen := map[string]int{}
	for _, heading := range p.headings {
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}

// Package cronfile reads the YAML file that declares schedules.
package cronfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/grid/grid/internal/yamlfile"
)

const rootKey = "schedules"

// An Entry is the fields of one schedule, by name.
type Entry struct {
	Line   int
	Fields []yamlfile.Field
}

// Parse returns the entries of a file. Any error is a *[yamlfile.Error].
func Parse(text string) ([]Entry, error) {
	items, err := schedules(text)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(items))
	for i, item := range items {
		entries[i].Line = item.Line
		if entries[i].Fields, err = item.Fields(); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func schedules(text string) ([]yamlfile.Field, error) {
	root, err := yamlfile.Parse(text)
	if errors.Is(err, yamlfile.ErrEmpty) {
		return nil, &yamlfile.Error{Err: fmt.Errorf("%w; to declare no schedules, write %s: []", err, rootKey)}
	} else if err != nil {
		return nil, err
	}
	top, err := root.Fields()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(top, func(f yamlfile.Field) bool { return f.Key != rootKey }); i >= 0 {
		return nil, &yamlfile.Error{Line: top[i].Line, Err: fmt.Errorf("unknown field %.40q; the file has only %q", top[i].Key, rootKey)}
	}
	if len(top) > 0 {
		if items, ok := top[0].Items(); ok {
			return items, nil
		}
	}
	return nil, &yamlfile.Error{Line: root.Line, Err: fmt.Errorf("want %q with a list, of which each item begins with - name: NAME", rootKey+":")}
}

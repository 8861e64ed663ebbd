// Package cronfile reads the YAML file that declares schedules.
//
// It gives each value as the text that was written, as a flag would be given, so YAML's ideas of what
// no or 007 mean play no part. Errors never quote a value, which may be a secret.
package cronfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	rootKey  = "schedules"
	quoteTip = `put a value in quotes if it begins with *, @ or {{, or holds ": "`
)

// An Error is a mistake on a line.
type Error struct {
	Line int // zero if it is not known
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }

func errorAt(n *yaml.Node, format string, args ...any) error {
	return &Error{n.Line, fmt.Errorf(format, args...)}
}

// An Entry is the fields of one schedule, by name.
type Entry struct {
	Line   int
	Fields []Field
}

// A Field is a key with its value.
type Field struct {
	Key  string
	Line int

	value *yaml.Node
}

// Parse returns the entries of a file. Any error is an *[Error].
func Parse(text string) ([]Entry, error) {
	root, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	top, err := fieldsOf(root)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(top, func(f Field) bool { return f.Key != rootKey }); i >= 0 {
		return nil, &Error{top[i].Line, fmt.Errorf("unknown field %.40q; the file has only %q", top[i].Key, rootKey)}
	}
	if len(top) == 0 || top[0].value.Kind != yaml.SequenceNode {
		return nil, errorAt(root, "want %q with a list, of which each item begins with - name: NAME", rootKey+":")
	}
	entries := make([]Entry, len(top[0].value.Content))
	for i, item := range top[0].value.Content {
		entries[i].Line = item.Line
		if entries[i].Fields, err = fieldsOf(item); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func parseDocument(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, &Error{Err: fmt.Errorf("the file is empty; to declare no schedules, write %s: []", rootKey)}
	} else if err != nil {
		return nil, explain(err, "; indent with spaces, and "+quoteTip)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !isNull(second.Content[0])) {
		return nil, errorAt(&second, "the file has several documents; put all schedules in one list")
	}
	return first.Content[0], nil
}

var parserError = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)

func explain(err error, remedy string) error {
	parts := parserError.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Error{Err: err}
	}
	line, _ := strconv.Atoi(parts[1]) // zero if there is none
	return &Error{line, errors.New(parts[2] + remedy)}
}

// fieldsOf returns those of a mapping, with what it merges from others.
func fieldsOf(n *yaml.Node) (fields []Field, err error) {
	if n = follow(n); n.Kind != yaml.MappingNode {
		return nil, errorAt(n, "want fields here, each as KEY: VALUE")
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		if lines[pair[0].Value] = pair[0].Line; pair[0].Kind != yaml.ScalarNode || isNull(pair[0]) {
			return nil, errorAt(pair[0], "a key must be text; %s", quoteTip)
		}
	}
	var values map[string]yaml.Node
	if err := n.Decode(&values); err != nil {
		return nil, explain(err, "")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		line, own := lines[key]
		if !own {
			line = value.Line
		}
		fields = append(fields, Field{key, line, follow(&value)})
	}
	return fields, nil
}

func follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

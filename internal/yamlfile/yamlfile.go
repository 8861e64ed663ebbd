// Package yamlfile reads YAML files whose fields stand for flags.
//
// It gives each value as the text that was written, as a flag would be given, so YAML's ideas of what
// no or 007 mean play no part. Errors never quote a value, which may be a secret.
package yamlfile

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

const quoteTip = `put a value in quotes if it begins with *, @ or {{, or holds ": "`

// ErrEmpty means that a file has nothing but comments.
var ErrEmpty = errors.New("the file is empty")

// An Error is a mistake on a line.
type Error struct {
	Line int // zero if it is not known
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }

func errorAt(n *yaml.Node, format string, args ...any) error {
	return &Error{n.Line, fmt.Errorf(format, args...)}
}

// Locate puts the file, and the line if it is known, before an error.
func Locate(path string, err error) error {
	if mistake, ok := errors.AsType[*Error](err); ok && mistake.Line > 0 {
		path = fmt.Sprint(path, ":", mistake.Line)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// A Field is a key with its value. A whole file has no key, nor has an item of a list.
type Field struct {
	Key  string
	Line int

	value *yaml.Node
}

// Parse returns what a file holds. Any error is [ErrEmpty] or an *[Error].
func Parse(text string) (Field, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return Field{}, ErrEmpty
	} else if err != nil {
		return Field{}, explain(err, "; indent with spaces, and "+quoteTip)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !isNull(second.Content[0])) {
		return Field{}, errorAt(&second, "the file has several documents; make them one")
	}
	return Field{Line: first.Content[0].Line, value: first.Content[0]}, nil
}

// Fields returns those of a mapping, by key. Any error is an *[Error].
func (f Field) Fields() ([]Field, error) { return fieldsOf(f.value) }

// Items returns those of a list, if the value is one.
func (f Field) Items() (items []Field, ok bool) {
	if f.value.Kind != yaml.SequenceNode {
		return nil, false
	}
	for _, item := range f.value.Content {
		items = append(items, Field{Line: item.Line, value: follow(item)})
	}
	return items, true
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

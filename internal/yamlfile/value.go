package yamlfile

import (
	"encoding/json"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxJSON stops aliases that multiply a value, or contain themselves.
const maxJSON = 256 << 10

// Text returns a single value.
func (f Field) Text() (string, error) { return text(f.value) }

func text(n *yaml.Node) (string, error) {
	switch n = follow(n); {
	case n.Kind != yaml.ScalarNode:
		return "", errors.New("want a single value; " + quoteTip)
	case isNull(n) && n.Value == "":
		return "", errors.New("it has no value; give one, or leave the field out")
	}
	return n.Value, nil
}

// List returns a single value or the items of a list.
func (f Field) List() ([]string, error) {
	items := []*yaml.Node{f.value}
	if f.value.Kind == yaml.SequenceNode {
		items = f.value.Content
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = text(item); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// Pairs is [Field.List], but also takes a mapping, as KEY=VALUE or for an empty value KEY.
func (f Field) Pairs() (pairs []string, err error) {
	if f.value.Kind != yaml.MappingNode {
		return f.List()
	}
	fields, err := fieldsOf(f.value)
	for _, field := range fields {
		if isNull(field.value) && field.value.Value == "" {
			pairs = append(pairs, field.Key)
		} else if value, err := field.Text(); err == nil {
			pairs = append(pairs, field.Key+"="+value)
		} else {
			return nil, err
		}
	}
	return pairs, err
}

// JSON returns a single value as it is written, and a mapping or a list as JSON.
func (f Field) JSON() (string, error) {
	if f.value.Kind == yaml.ScalarNode {
		return f.Text()
	}
	var out strings.Builder
	err := writeJSON(&out, f.value)
	return out.String(), err
}

func writeJSON(out *strings.Builder, n *yaml.Node) error {
	switch n = follow(n); {
	case out.Len() > maxJSON:
		return errors.New("it is too large; keep a large argument in a cache")
	case n.Kind == yaml.MappingNode:
		fields, err := fieldsOf(n)
		if err != nil {
			return err
		}
		return writeEach(out, "{", "}", fields, func(f Field) error {
			out.WriteString(quote(f.Key) + ":")
			return writeJSON(out, f.value)
		})
	case n.Kind == yaml.SequenceNode:
		return writeEach(out, "[", "]", n.Content, func(item *yaml.Node) error { return writeJSON(out, item) })
	}
	out.WriteString(scalar(n))
	return nil
}

func writeEach[T any](out *strings.Builder, opening, closing string, items []T, write func(T) error) error {
	out.WriteString(opening)
	for i, item := range items {
		if i > 0 {
			out.WriteString(",")
		}
		if err := write(item); err != nil {
			return err
		}
	}
	out.WriteString(closing)
	return nil
}

// scalar takes for a number only what JSON would, and digit for digit.
func scalar(n *yaml.Node) string {
	switch tag, lower := n.ShortTag(), strings.ToLower(n.Value); {
	case tag == "!!null":
		return "null"
	case (tag == "!!bool" || tag == "!!int" || tag == "!!float") && json.Valid([]byte(lower)):
		return lower
	}
	return quote(n.Value)
}

// quote leaves <, > and & as they are, which package json would not.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

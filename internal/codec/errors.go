package codec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/grid/grid/internal/limit"
)

var (
	errTruncated = errors.New("the encoded value is cut short")
	errTooLarge  = errors.New("the encoded value is larger than 4 GiB")
	errTooDeep   = fmt.Errorf("the value nests more than %d deep, or contains itself", limit.Depth)
)

// A pathError is an error in one part of a value.
type pathError struct {
	path string // such as ".items[2].count"
	err  error
}

func (e *pathError) Error() string {
	if field, ok := strings.CutPrefix(e.path, "."); ok {
		return fmt.Sprintf("field %s: %v", field, e.err)
	}
	return fmt.Sprintf("element %s: %v", e.path, e.err)
}

func (e *pathError) Unwrap() error { return e.err }

// inField, inElement and inEntry add a step to an error's path as it returns through that step.
func inField(name string, err error) error { return within("."+name, err) }
func inElement(i int, err error) error     { return within("["+strconv.Itoa(i)+"]", err) }

func inEntry(key []byte, err error) error {
	text, _, keyErr := AppendJSON(nil, key)
	if keyErr != nil {
		return err
	}
	return within("["+shorten(string(text))+"]", err)
}

func within(step string, err error) error {
	if errors.Is(err, errTooDeep) { // a path of a thousand steps helps nobody
		return err
	}
	if inner, ok := err.(*pathError); ok {
		return &pathError{step + inner.path, inner.err}
	}
	return &pathError{step, err}
}

// refuse is a decoder's verdict on a token that it cannot use. Nil stands for the zero value
// of any type, and so is no error unless a person typed it.
func (s scope) refuse(t Token, want string) error {
	if t.Kind == Nil && !s.typed {
		return nil
	}
	return fmt.Errorf("expected %s, got %s", want, t.describe())
}

func (t Token) describe() string {
	switch t.Kind {
	case List:
		return "a list"
	case Map:
		return "an object"
	case Bytes:
		return "binary data"
	case String:
		return "the string " + strconv.Quote(shorten(string(t.Data)))
	}
	return shorten(string(t.appendText(nil)))
}

// shorten keeps a quoted piece of input from swamping its message.
func shorten(s string) string {
	if short := fmt.Sprintf("%.40s", s); len(short) < len(s) {
		return short + "…"
	}
	return s
}

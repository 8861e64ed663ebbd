package record

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grid/grid/internal/block"
)

const oneValueALine = "JSON Lines has one whole value on each line; " +
	"for a JSON array or pretty-printed JSON, pass --input-format json"

// readJSON yields the value on each line that is not blank.
func (r *Reader[T]) readJSON(layout *block.Layout, text string, yield func(T) error) error {
	t := deref(reflect.TypeFor[T]())
	objects := (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && !readsItself(t)
	return r.readLines(text, layout.Newline(), func(line string) error {
		if line = strings.TrimSpace(line); line == "" {
			return nil
		}
		if objects && line[0] != '{' {
			return r.fault(notObject(layout.Format, line))
		}
		if err := r.json.decode(line, r.fresh()); err != nil {
			return r.fault(explainJSON(err, "; "+oneValueALine))
		}
		return yield(r.record)
	})
}

func notObject(format block.Format, line string) error {
	if format == block.Lines {
		return fmt.Errorf("the task reads records, but %s is a plain line; "+
			"give --input-format csv or json when you store it, or pass it to a flow", Excerpt(line))
	}
	return fmt.Errorf("%s is not a JSON object; %s", Excerpt(line), oneValueALine)
}

// explainJSON rewords an error of the JSON library, whose own wording varies from run to run.
func explainJSON(err error, syntaxAdvice string) error {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(e.Err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("%s is given twice", fieldAt(e.JSONPointer))
		}
		return fmt.Errorf("invalid JSON at byte %d: %w%s", e.ByteOffset+1, e.Err, syntaxAdvice)
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	if e.Err != nil && len(e.JSONValue) == 0 {
		return fmt.Errorf("%s: %w", fieldAt(e.JSONPointer), e.Err)
	}
	value := jsonKinds[e.JSONKind]
	if len(e.JSONValue) > 0 {
		value = fmt.Sprintf("%.60s", e.JSONValue)
	}
	err = fmt.Errorf("%s: %s does not fit in %v", fieldAt(e.JSONPointer), value, e.GoType)
	if e.Err != nil && !errors.Is(e.Err, strconv.ErrSyntax) {
		err = fmt.Errorf("%w: %w", err, e.Err)
	}
	return err
}

var jsonKinds = map[jsontext.Kind]string{
	'n': "null", 't': "true", 'f': "false", '"': "a string", '0': "a number", '{': "an object", '[': "an array",
}

func fieldAt(p jsontext.Pointer) string {
	if p == "" {
		return "the value"
	}
	return fmt.Sprintf("field %q", strings.Join(slices.Collect(p.Tokens()), "."))
}

// Excerpt quotes enough of s to recognise it.
func Excerpt(s string) string {
	const most = 60
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return strconv.Quote(s)
}

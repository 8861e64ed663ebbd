package duck

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// The classes that this package gives to its own refusals.
const (
	classParser      = "Parser"
	classInput       = "Invalid Input"
	classUnsupported = "Not implemented"
)

// ErrNotSelect says that a statement is well formed, but is no SELECT.
var ErrNotSelect = errors.New("the statement is not a SELECT")

// An Error is the reason why a statement failed.
type Error struct {
	Class    string // such as "Parser", "Binder", "Catalog", "Conversion" or "Out of Memory"
	Message  string
	Position int // an offset in the SQL in bytes, or -1
}

func (e *Error) Error() string { return e.Class + " Error: " + e.Message }

func refusal(class, format string, args ...any) *Error {
	return &Error{class, fmt.Sprintf(format, args...), -1}
}

// failure returns the error that DuckDB's text stands for.
func (db *DB) failure(text string) error {
	e := parseError(text)
	if strings.EqualFold(e.Class, "Fatal") || strings.EqualFold(e.Class, "Internal") {
		db.suspect.Store(true)
	}
	if cause := db.feeds.cause(e.Message); cause != nil {
		return cause
	}
	return e
}

var classPrefix = regexp.MustCompile(`^([A-Za-z ]+) Error: `)

// parseError reads JSON, plain text after a class, or JSON after a class: DuckDB gives all three.
func parseError(text string) *Error {
	class := "Unknown"
	if match := classPrefix.FindStringSubmatch(text); match != nil {
		class, text = match[1], text[len(match[0]):]
	}
	report := struct {
		Class    string `json:"exception_type"`
		Message  string `json:"exception_message"`
		Position int    `json:"position,string"`
	}{Position: -1}
	if json.Unmarshal([]byte(text), &report) != nil || report.Class == "" {
		message, _, _ := strings.Cut(text, "\n\nLINE ")
		return &Error{class, message, -1}
	}
	return &Error{report.Class, report.Message, report.Position}
}

// withoutPrefix moves an error's position back over SQL that the caller did not write.
func withoutPrefix(err error, prefix string) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{e.Class, e.Message, max(e.Position-len(prefix), -1)}
	}
	return err
}

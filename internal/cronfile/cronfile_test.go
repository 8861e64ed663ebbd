package cronfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/grid/grid/internal/yamlfile"
)

// read gives each field as JSON, or the line and the error.
func read(text string) string {
	entries, err := Parse(text)
	var fields []string
	for _, entry := range entries {
		for _, field := range entry.Fields {
			value, failure := field.JSON()
			fields, err = append(fields, field.Key+"="+value), errors.Join(err, failure)
		}
	}
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok {
		return fmt.Sprint(mistake.Line, ": ", mistake)
	} else if err != nil {
		return err.Error()
	}
	return strings.Join(fields, " ")
}

var samples = map[string]string{
	"schedules:\n- name: 007\n  task: no\n  spec: 0 2 * * *\n---\n":                         "name=007 spec=0 2 * * * task=no",
	"schedules:\n- arg: {a: 007, b: no, c: 1.50, d: [True, ~, '1', 2027-01-04, 0x1F, a&b]}": `arg={"a":"007","b":"no","c":1.50,"d":[true,null,"1","2027-01-04","0x1F","a&b"]}`,
	"schedules:\n- arg: [123456789012345678901234567890]":                                   "arg=[123456789012345678901234567890]",
	"schedules:\n- &first {name: a, tz: UTC}\n- <<: *first\n  name: b":                      "name=a tz=UTC name=b tz=UTC",

	"schedules:\n- name: a\n  spec: */5 * * * *":  "3: did not find expected",
	"schedules:\n- name: a\n  spec: @daily":       "3: found character that cannot start any token; indent with spaces, and put a value in quotes",
	"schedules:\n- name: a\n  arg: {{date}}":      "3: a key must be text; put a value in quotes",
	"schedules:\n- name: a\n  name: b":            `3: mapping key "name" already defined at line 2`,
	"schedules:\n- name: a\n  task:":              "it has no value",
	"schedules:\n- arg: &a [*a, *a]":              "it is too large",
	"schedules:\n- nightly":                       "2: want fields here",
	"schedules: []\nschedule:\n- name: a":         `2: unknown field "schedule"`,
	"schedules:\n":                                `1: want "schedules:" with a list`,
	"schedules: []\n---\nschedules:\n- name: a\n": "2: the file has several documents",
	"# nothing\n":                                 "0: the file is empty",
}

func TestParse(t *testing.T) {
	for text, want := range samples {
		if got := read(text); !strings.HasPrefix(got, want) {
			t.Errorf("%q:\n got %.200s\nwant %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(text); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("the error has several lines: %v", err)
		}
		read(text)
	})
}

package fieldop

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

var (
	comparison = regexp.MustCompile(`(?s)^([^=!<>]*)([=!<>]+)(.*)$`)
	// Taken for plain text, a second comparison would silently match nothing.
	conjunction = regexp.MustCompile(`(?i)(\s(and|or)\s|&&|\|\|).*[=<>]`)
)

// ParseFilter reads one comparison that a person typed, such as salary>=1000 or name=Ann.
// The value is JSON, or else plain text. With no field, the record itself is compared.
func ParseFilter(text string) (Filter, error) {
	parts := comparison.FindStringSubmatch(text)
	if parts == nil {
		return Filter{}, fmt.Errorf("%q is not a comparison such as salary>=1000 or name=Ann", text)
	}
	f := Filter{Path: strings.TrimSpace(parts[1]), Test: Test(parts[2])}
	switch f.Test {
	case "==":
		f.Test = Eq
	case Eq, Ne, Lt, Le, Gt, Ge:
	default:
		return Filter{}, fmt.Errorf("%q: the operator %s is not one of =, !=, <, <=, >, >=", text, f.Test)
	}
	var err error
	if f.Value, err = parseOperand(strings.TrimSpace(parts[3])); err != nil {
		return Filter{}, fmt.Errorf("%q: %w", text, err)
	}
	return f, nil
}

func parseOperand(text string) (value, error) {
	switch {
	case json.Valid([]byte(text)):
		return codec.FromJSON[codec.Raw]([]byte(text))
	case text == "":
		return nil, errors.New(`the value is missing; write "" for empty text`)
	case conjunction.MatchString(text):
		return nil, errors.New("give one comparison at a time, or put text in double quotes")
	}
	return msgp.AppendString(nil, text), nil
}

package cli

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/fieldop"
)

// A comparison takes any text as its field and its value, so SQL that passed for one would silently
// match nothing. These are the signs of SQL on its two sides, in the few forms that plain text shares.
var (
	sqlField = regexp.MustCompile(`(?i)['"(\[*+%|]|::|\s[-/](\s|$)|^not\s|\s(and|or|when)\s`)
	sqlValue = regexp.MustCompile(strings.Join([]string{
		`(^|[\s,=])'`,             // a string, unlike O'Brien
		`^\(|\w\(|::|\|\||\w\*\w`, // a group, a call, a cast or an operator
		`\s[-+*/%]\s`,
		`\s(AND|OR)\s`,
		`(?i:^(-?[\d.]+|true|false|".*")\s+(and|or|order|limit)\s)`, // unlike Tom and Jerry
		`(?i:\s(and|or)\s.*\b(is|in|not|like|ilike|between)\b)`,
		`(?i:^(current_(date|timestamp)\b|case\s+when\s))`,
	}, "|"))
)

// A choice is what the --where flags say. A record must pass all of it.
type choice struct {
	opts        []cache.Option // the comparisons, for a scan
	comparisons fieldop.Filter // the same, for the records of a query
	conditions  []string       // SQL
}

func (c *choice) add(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("want a condition")
	}
	comparison, err := fieldop.ParseFilter(text)
	if err != nil || looksLikeSQL(text) {
		c.conditions = append(c.conditions, "("+text+"\n)") // it may end in a comment
		return nil
	}
	filter, err := cache.ParseFilter(text)
	c.opts, c.comparisons = append(c.opts, cache.Where(filter)), fieldop.And(c.comparisons, comparison)
	return err
}

// looksLikeSQL judges text that can be read as a comparison.
func looksLikeSQL(text string) bool {
	const operators = "=!<>"
	at := strings.IndexAny(text, operators)
	field, value := strings.TrimSpace(text[:at]), strings.TrimSpace(strings.TrimLeft(text[at:], operators))
	return sqlField.MatchString(field) || (!json.Valid([]byte(value)) && sqlValue.MatchString(value))
}

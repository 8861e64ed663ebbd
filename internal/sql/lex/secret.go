package lex

import (
	"regexp"
	"strings"
)

// createConnection finds what tokens miss: the statement in a comment, or behind a stray quote.
var createConnection = regexp.MustCompile(`(?i)\bcreate\s+(or\s+replace\s+)?data\s+connection\b`)

// Secret reports whether text may hold a CREATE DATA CONNECTION, even a mistyped one.
// Such text must be neither kept nor quoted.
func Secret(text string) bool {
	var before, last Token
	harmless := false // the statement is another that names a connection or has options
	for t := range Tokens(text) {
		switch {
		case t.Is(";"), t.Is("CREATE"):
			harmless = false
		case t.Is("MAPPING"), t.Is("JOB"), t.Is("DROP"):
			harmless = true
		case (last.Is("CREATE") || last.Is("REPLACE")) && (t.begins("DATA") || t.begins("CONN")),
			!harmless && last.Is("DATA") && t.Is("CONNECTION"),
			!harmless && before.Is("OPTIONS") && last.Is("(") && t.Kind == String:
			return true
		}
		before, last = last, t
	}
	return createConnection.MatchString(text)
}

func (t Token) begins(prefix string) bool {
	return t.Kind == Word && strings.HasPrefix(strings.ToUpper(t.Text), prefix)
}

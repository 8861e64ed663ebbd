// Package lex cuts SQL into tokens, by DuckDB's rules but without it, so that a client can tell
// statements apart. It is pure.
package lex

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// A Kind is what a token is.
type Kind uint8

// The kinds. White space and comments are not tokens.
const (
	Word      Kind = iota // a keyword or a bare name
	Quoted                // a name in double quotes
	String                // in any kind of quotes
	Number                // without its sign
	Parameter             // ?, ?1, $1 or $name
	Symbol                // one byte
	Unclosed              // a quote or comment that runs to the end
)

// A Token is a stretch of a statement.
type Token struct {
	Kind Kind
	Text string
	At   int // its offset in bytes
}

// End returns the offset just past the token.
func (t Token) End() int { return t.At + len(t.Text) }

// Is reports whether the token is a keyword or a symbol.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

// IsName reports whether the token can name something.
func (t Token) IsName() bool { return t.Kind == Word || (t.Kind == Quoted && t.Text != `""`) }

// Unquoted returns a name, or a string in plain single quotes, without its quotes.
func (t Token) Unquoted() string {
	if quote := t.Text[:1]; t.Kind == Quoted || (t.Kind == String && quote == "'") {
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote)
	}
	return t.Text
}

var (
	number    = regexp.MustCompile(`^(\d[\d_]*\.?[\d_]*|\.\d[\d_]*)([eE][-+]?\d+)?`)
	dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)
)

// Tokens yields the tokens of any text.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := 0; at < len(text); {
			size := blank(text[at:])
			if size <= 0 {
				kind := Unclosed
				if size == 0 {
					kind, size = next(text[at:])
				}
				if size < 0 {
					kind, size = Unclosed, len(text)-at
				}
				if !yield(Token{kind, text[at : at+size], at}) {
					return
				}
			}
			at += size
		}
	}
}

// blank returns the size of the white space or comment that begins s, or -1 if that has no end.
func blank(s string) int {
	switch {
	case strings.HasPrefix(s, "--"):
		if end := strings.IndexAny(s, "\r\n"); end >= 0 {
			return end
		}
		return len(s)
	case strings.HasPrefix(s, "/*"):
		return nestedComment(s)
	default:
		return len(s) - len(strings.TrimLeftFunc(s, isSpace))
	}
}

// isSpace includes the spaces that come along when a statement is pasted from a web page.
func isSpace(r rune) bool {
	if r < 0x80 {
		return r == ' ' || ('\t' <= r && r <= '\r')
	}
	return ('\u2000' <= r && r <= '\u200f') || strings.ContainsRune("\u00a0\u202f\u205f\u2060\u3000\ufeff", r)
}

func nestedComment(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// next returns the token that begins s. Its size is -1 if it has no end.
func next(s string) (Kind, int) {
	switch c := s[0]; {
	case c == '"':
		return Quoted, closing(s, 0, false)
	case c == '\'':
		return String, closing(s, 0, false)
	case (c == 'e' || c == 'E') && strings.HasPrefix(s[1:], "'"):
		return String, closing(s, 1, true)
	case c == '?', c == '$' && len(s) > 1 && isDigit(s[1]):
		return Parameter, len(s) - len(strings.TrimLeft(s[1:], "0123456789"))
	case c == '$':
		return dollar(s)
	case isDigit(c) || (c == '.' && len(s) > 1 && isDigit(s[1])):
		return Number, len(number.FindString(s))
	case inWord(c):
		return Word, word(s)
	default:
		return Symbol, 1
	}
}

func closing(s string, open int, escapes bool) int {
	for i := open + 1; i < len(s); i++ {
		if escapes && s[i] == '\\' {
			i++
		} else if s[i] == s[open] {
			if i++; i == len(s) || s[i] != s[open] {
				return i
			}
		}
	}
	return -1
}

func dollar(s string) (Kind, int) {
	tag := dollarTag.FindString(s)
	if tag == "" {
		return Parameter, word(s)
	}
	if end := strings.Index(s[len(tag):], tag); end >= 0 {
		return String, end + 2*len(tag)
	}
	return String, -1
}

func word(s string) int {
	for at, r := range s {
		if !inWord(s[at]) || isSpace(r) {
			return at
		}
	}
	return len(s)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func inWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

var afterWith = []string{"SELECT", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT", "INSERT", "SINK", "UPDATE", "DELETE", "MERGE"}

// Verb returns, in upper case, the keyword that says what a statement does. It looks past WITH.
func Verb(statement string) string {
	depth, with := 0, false
	var last Token
	for t := range Tokens(statement) {
		switch {
		case t.Is(";"):
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case !with && t.Is("WITH") && depth == 0:
			with = true
		case !with, depth == 0 && last.Is(")") && slices.ContainsFunc(afterWith, t.Is):
			return strings.ToUpper(t.Text)
		}
		last = t
	}
	if with {
		return "SELECT" // in parentheses
	}
	return ""
}

// Writes reports whether a statement may change records or the catalog.
func Writes(statement string) bool {
	switch Verb(statement) {
	case "INSERT", "SINK", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "CREATE", "ALTER", "DROP":
		return true
	}
	return false
}

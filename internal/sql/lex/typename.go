package lex

import (
	"slices"
	"strings"
)

// ReplaceTypes rewrites the text of a type. It offers replace the name of the type, and of each
// that a struct's field has, but not the names of the fields.
func ReplaceTypes(sqlType string, replace func(name string) (text string, ok bool)) string {
	var out strings.Builder
	tokens, copied := slices.Collect(Tokens(sqlType)), 0
	for i, t := range tokens {
		afterField := i >= 2 && (tokens[i-2].Is("(") || tokens[i-2].Is(",")) && tokens[i-1].IsName()
		if !t.IsName() || (i > 0 && !afterField) {
			continue
		}
		if text, ok := replace(t.Unquoted()); ok {
			out.WriteString(sqlType[copied:t.At] + text)
			copied = t.End()
		}
	}
	return out.String() + sqlType[copied:]
}

package duck

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/lex"
)

// A numbering closes the gaps among a statement's numbered parameters, because the C API cannot
// bind $3 unless there are a $1 and a $2.
type numbering struct {
	sql  string // to give to DuckDB
	used []int  // the original numbers, in order; nil if they had no gaps
}

func renumber(sql string) numbering {
	var used []int
	for _, number := range numbered(sql) {
		used = append(used, number)
	}
	slices.Sort(used)
	used = slices.Compact(used)
	if len(used) == 0 || used[len(used)-1] == len(used) {
		return numbering{sql: sql}
	}
	return numbering{used: used, sql: replaceNumbered(sql, func(t lex.Token, number int) string {
		i, _ := slices.BinarySearch(used, number)
		return fmt.Sprintf("$%-*d", len(t.Text)-1, i+1) // padded, to keep the positions of errors
	})}
}

// original returns what the caller calls a parameter.
func (n numbering) original(name string) string {
	if number, err := strconv.Atoi(name); err == nil && 0 < number && number <= len(n.used) {
		return strconv.Itoa(n.used[number-1])
	}
	return name
}

// columnName restores the numbers in a name that DuckDB made from an expression.
func (n numbering) columnName(name string) string {
	if n.used == nil || strings.Contains(n.sql, column.Quote(name)) {
		return name
	}
	return replaceNumbered(name, func(t lex.Token, _ int) string { return t.Text[:1] + n.original(t.Text[1:]) })
}

// numbered yields the parameters that go by number. A bare ? follows the highest before it.
func numbered(sql string) iter.Seq2[lex.Token, int] {
	return func(yield func(lex.Token, int) bool) {
		if !strings.ContainsAny(sql, "$?") {
			return
		}
		highest := 0
		for t := range lex.Tokens(sql) {
			if t.Kind != lex.Parameter {
				continue
			}
			number, _ := strconv.Atoi(t.Text[1:])
			if t.Text == "?" {
				number = highest + 1
			}
			highest = max(highest, number)
			if number > 0 && !yield(t, number) {
				return
			}
		}
	}
}

func replaceNumbered(sql string, replacement func(t lex.Token, number int) string) string {
	var out strings.Builder
	end := 0
	for t, number := range numbered(sql) {
		out.WriteString(sql[end:t.At] + replacement(t, number))
		end = t.End()
	}
	return out.String() + sql[end:]
}

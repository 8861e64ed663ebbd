package write

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

// The columns that a generated query passes from one level to the next.
const (
	entryName      = `"$entry"`
	generationName = `"$generation"`
	recordName     = `"$record"`
	targetName     = `"$target"`  // the target's row
	presentName    = `"$present"` // true where the source has a row
)

// mergeQuery joins the source and the target once. Each kind of match then has a level of its own,
// at which just those tables have names that its branches may use:
//
//	SELECT the outcomes, flattened FROM (
//	  SELECT outcome of NOT MATCHED BY SOURCE FROM (
//	    SELECT outcome of NOT MATCHED FROM (
//	      SELECT outcome of MATCHED FROM source JOIN target
//	    ) AS source
//	  ) AS target
//	)
func (p *plan) mergeQuery(target string) string {
	query, carried := p.joinLevel(target)
	if p.has(statement.SourceOnly) {
		list := append(slices.Clone(carried), p.outcome(statement.SourceOnly, entryName+" IS NULL"))
		query = selectFrom(list, "("+query+") AS "+column.Quote(p.change.SourceAlias))
		carried = append(carried, outcomeName(statement.SourceOnly))
	}
	if p.has(statement.TargetOnly) {
		unpacked := selectFrom(append(slices.Clone(carried), targetName+".*"), "("+query+")")
		query = selectFrom(append(carried, p.outcome(statement.TargetOnly, presentName+" IS NULL")), "("+unpacked+") AS "+p.alias)
	}
	return p.flattened(query)
}

// joinLevel also returns the names of the columns that the later levels must pass on.
func (p *plan) joinLevel(target string) (query string, carried []string) {
	record, source, matched := "NULL", p.change.Source, p.own(table.Entry)+" IS NOT NULL"
	if slices.ContainsFunc(p.steps, func(s step) bool { return p.needsRecord(&s) }) {
		record = p.own(table.Record)
	}
	carried = []string{entryName, generationName, recordName}
	list := []string{p.own(table.Entry) + " AS " + entryName, p.own(table.Generation) + " AS " + generationName, record + " AS " + recordName}
	if p.has(statement.TargetOnly) {
		source += " CROSS JOIN (SELECT true AS " + presentName + `) AS "$side"`
		matched += " AND " + presentName
		list = append(list, presentName, p.packed(p.expressions(statement.TargetOnly))+" AS "+targetName)
		carried = append(carried, presentName, targetName)
	}
	if p.has(statement.Matched) {
		list, carried = append(list, p.outcome(statement.Matched, matched)), append(carried, outcomeName(statement.Matched))
	}
	if p.has(statement.SourceOnly) {
		list = append(list, p.sourceColumns()...)
	}
	return selectFrom(list, strings.Join([]string{source, p.join(), target, p.change.Join}, " ")), carried
}

func (p *plan) join() string {
	switch source, target := p.has(statement.SourceOnly), p.has(statement.TargetOnly); {
	case source && target:
		return "FULL JOIN"
	case source:
		return "LEFT JOIN"
	case target:
		return "RIGHT JOIN"
	default:
		return "JOIN"
	}
}

// sourceColumns adds to * the hidden columns that the branches use.
func (p *plan) sourceColumns() []string {
	alias, used := column.Quote(p.change.SourceAlias), p.expressions(statement.SourceOnly)
	list := []string{alias + ".*"}
	for _, name := range []string{table.Key, table.Val, table.Generation, table.Expires, table.Partition, table.Entry, table.Record} {
		if statement.Mentions(used, name) {
			list = append(list, alias+"."+name)
		}
	}
	return list
}

// branches returns the positions of those for a kind of match.
func (p *plan) branches(when statement.Match) (positions []int) {
	for i, b := range p.change.Branches {
		if b.When == when {
			positions = append(positions, i)
		}
	}
	return positions
}

func (p *plan) has(when statement.Match) bool { return p.branches(when) != nil }

func (p *plan) expressions(when statement.Match) (text string) {
	for _, i := range p.branches(when) {
		text += p.change.Branches[i].Expressions() + ", "
	}
	return text
}

func outcomeName(when statement.Match) string { return column.Quote("$" + string(when)) }

// outcome gives a struct of the chosen branch and its values, with NULL for those of the others.
// It is one CASE, so that each condition is evaluated once, and a value only where it is chosen.
func (p *plan) outcome(when statement.Match, applies string) string {
	var cases strings.Builder
	for _, chosen := range p.branches(when) {
		fields := []string{"branch := " + p.branchNumber(chosen)}
		for _, i := range p.branches(when) {
			for j, value := range p.branchValues(i) {
				if i != chosen {
					value = "NULL"
				}
				fields = append(fields, valueName(i, j)+" := "+value)
			}
		}
		fmt.Fprintf(&cases, " WHEN (%s) THEN struct_pack(%s)", cmp.Or(p.steps[chosen].where, "true"), strings.Join(fields, ", "))
	}
	return fmt.Sprintf("CASE WHEN %s THEN CASE%s END END AS %s", applies, &cases, outcomeName(when))
}

func (p *plan) branchNumber(i int) string {
	switch s := &p.steps[i]; {
	case s.verb == statement.Nothing:
		return "NULL::INTEGER"
	case s.guards != nil:
		return fmt.Sprintf("CASE WHEN %s THEN error('the UPDATE of a MERGE cannot change a key; list the columns to set') ELSE %d END", strings.Join(s.guards, " OR "), i)
	default:
		return fmt.Sprint(i)
	}
}

// branchValues has for ERROR its message.
func (p *plan) branchValues(i int) []string {
	if b := &p.change.Branches[i]; b.Verb == statement.Fail {
		return []string{fmt.Sprintf("CAST((%s) AS VARCHAR)", cmp.Or(b.Message, "NULL"))}
	}
	return p.values(&p.steps[i], 0)
}

func valueName(branch, i int) string { return fmt.Sprintf("v%d_%d", branch, i) }

func (p *plan) flattened(query string) string {
	var numbers, values []string
	for i, b := range p.change.Branches {
		if number := outcomeName(b.When) + ".branch"; !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
		for j := range p.branchValues(i) {
			values = append(values, outcomeName(b.When)+"."+valueName(i, j))
		}
	}
	branch := "coalesce(" + strings.Join(numbers, ", ") + ")"
	return selectFrom(append([]string{branch, entryName, generationName, recordName}, values...), "("+query+")") + " WHERE " + branch + " IS NOT NULL"
}

package statement

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/internal/sql/lex"
)

var plain = Name{Table: "t"}

func row(values ...Expr) [][]Expr { return [][]Expr{append([]Expr{}, values...)} }

func set(column string, value, where Expr) Action {
	return Action{Verb: Update, Columns: []string{column}, Rows: row(value), Where: where}
}

var accepted = map[string]Statement{
	"select ';' ; -- done":         &Select{"select ';'"},
	"/* a\nb */ (from t) limit 1":  &Select{"    \n     (from t) limit 1"},
	"describe select 1":            &Select{"describe select 1"},
	"with a as (select 1) table a": &Select{"with a as (select 1) table a"},
	"explain analyze (select ?)":   &Explain{true, &Select{"                (select ?)"}},
	"explain delete from t":        &Explain{false, &Change{Action: Action{Verb: Delete}, Table: plain, Alias: "t"}},
	"show schemas":                 &Show{What: "NAMESPACES"},
	`desc "a b"."c""d"`:            &Describe{Name{"a b", `c"d`}},
	"truncate table t":             &Truncate{plain},
	"drop table if exists n.t":     &DropTable{Name{"n", "t"}, true},
	"drop index i":                 &DropIndex{"i", false},

	"create index if not exists i on t (a desc, b)": &CreateIndex{"i", plain, []string{"a", "b"}, true},
	"create table t (a decimal(3,1), primary key (a)) with (AFFINITY_KEY = 'a', replicated = true)": &CreateTable{
		Table: plain, Body: "(a decimal(3,1), primary key (a))", AffinityKey: "a", Replicated: true,
	},

	"insert or ignore into t (a, b) values (?, default), ([1, 2], f(?, 3)) returning *": &Change{
		Action: Action{Verb: Insert, Columns: []string{"a", "b"}, Rows: [][]Expr{{"$1", Default}, {"[1, 2]", "f($2, 3)"}}},
		Table:  plain, Alias: "t", OnConflict: &Action{Verb: Nothing}, Returning: "*",
	},
	"insert into t default values": &Change{Action: Action{Verb: Insert, Rows: row()}, Table: plain, Alias: "t"},
	"insert into t values (1) union select 2": &Change{
		Action: Action{Verb: Insert}, Table: plain, Alias: "t", Source: "values (1) union select 2",
	},
	"insert into t as x by name from a join b on conflict = 1 on conflict (id) do update set n = 1 where n < 2": &Change{
		Action: Action{Verb: Insert, ByName: true}, Table: plain, Alias: "x", Source: "from a join b on conflict = 1",
		ConflictOn: []string{"id"}, OnConflict: new(set("n", "1", "n < 2")),
	},
	"with c as (select ?) update t x set n = a is distinct from x.from from c, d where?and b": &Change{
		Action: set("n", "a is distinct from x.from", "$2 and b"), With: "with c as (select $1)", Table: plain, Alias: "x", Source: "c, d",
	},
	"update t set (a, b) = (1, (select sum(n) over () from u)), c = {x: 1, y: 2}": &Change{
		Action: Action{Verb: Update, Columns: []string{"a", "b", "c"}, Rows: row("1", "(select sum(n) over () from u)", "{x: 1, y: 2}")},
		Table:  plain, Alias: "t",
	},
	"delete from t using a join b using (k) where a.k = t.k -- why\n returning k as from": &Change{
		Action: Action{Verb: Delete, Where: "a.k = t.k"}, Table: plain, Alias: "t", Source: "a join b using (k)", Returning: "k as from",
	},
	`merge into t using (values (1)) v(k) on case when k then a end
		when matched and case k when 1 then b end then update set n = k when matched then update by name
		when not matched by target and k then insert (a) values (k) when not matched then error 'no'
		when not matched by source then delete`: &Change{
		Action: Action{Verb: Merge}, Table: plain, Alias: "t",
		Source: "(values (1)) v(k)", SourceAlias: "v", Join: "on case when k then a end",
		Branches: []Branch{
			{Matched, set("n", "k", "case k when 1 then b end")},
			{Matched, Action{Verb: Update, ByName: true}},
			{SourceOnly, Action{Verb: Insert, Where: "k", Columns: []string{"a"}, Rows: row("k")}},
			{SourceOnly, Action{Verb: Fail, Message: "'no'"}},
			{TargetOnly, Action{Verb: Delete}},
		},
	},
	"merge into t using n.u using (k) when not matched then insert *": &Change{
		Action: Action{Verb: Merge}, Table: plain, Alias: "t", Source: "n.u", SourceAlias: "u", Join: "using (k)",
		Branches: []Branch{{SourceOnly, Action{Verb: Insert}}},
	},
}

func both[V any](a, b map[string]V) map[string]V {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return all
}

func TestAccepted(t *testing.T) {
	for text, want := range both(accepted, acceptedForCatalog) {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			gotJSON, _ := json.Marshal(got)
			wantJSON, _ := json.Marshal(want)
			t.Errorf("%s: %v\n got %s\nwant %s", text, err, gotJSON, wantJSON)
		}
	}
}

// In refused, a ^ marks where the error is.
var refused = map[string]string{
	"; -- nothing^":                    "no statement",
	"select 1; ^select 2":              "one statement",
	"select ^'a":                       "never closed",
	"^pragma threads = 1":              "PRAGMA is not supported: SQL cannot change",
	"^begin":                           "commits by itself",
	"explain ^(format json) select 1":  "no option",
	"explain ^drop table t":            "EXPLAIN is for",
	"show ^databases":                  "SHOW lists",
	"show tables ^from n":              "not supported here",
	"describe a.b^.c":                  "NAMESPACE.CACHE",
	"create ^macro m() as 1":           "CREATE MACRO",
	"create ^temp table t (a int)":     "temporary",
	"create ^or replace table t ()":    "DROP",
	"create table t ^as select 1":      "INSERT ... SELECT",
	"create table t (a) with (^ttl=1)": "no option",
	"create ^unique index i on t (a)":  "UNIQUE",
	"create index i on t (^lower(a))":  "expressions",
	"drop table a^, b":                 "one at a time",

	"create table t (a) with (replicated = ^1)":          "true or false",
	"create table t (a) with (replicated, ^replicated)":  "twice",
	"create index i on t (a) ^where a > 0":               "not supported here",
	"delete from t where a ^limit 1":                     "not supported here",
	"delete from t using u ^using sample 1":              "not supported here",
	"delete from t where a^) or (b":                      "not supported here",
	"delete from t where ^(a":                            "never closed",
	"delete from t returning a ^union select 1":          "not supported here",
	"update t set n = 1 from u ^group by all":            "not supported here",
	"update t set n = 1 + (rank() ^over ())":             "window function",
	"update t set n = ^unnest([1])":                      "UNNEST",
	"update t set s^.a = 1":                              "whole column",
	"update t set (a, b) = ^(select 1, 2)":               "list of values",
	"update t set (a, b) = (1^)":                         "as many values",
	"insert into t values (1), ^(1, 2)":                  "same length",
	"insert into t by name ^values (1)":                  "BY NAME",
	"insert into t from u on conflict (a) ^where b do x": "primary key alone",

	"merge into t using a ^join b on x on y when matched then delete":              "join in a subquery",
	"merge into t using u on x^":                                                   "expected WHEN",
	"merge into t using u on x when matched then ^insert":                          "not possible",
	"merge into t using u on x when matched then delete ^when matched then delete": "no row can reach",
}

func TestRefused(t *testing.T) {
	for marked, want := range both(refused, refusedForCatalog) {
		_, err := Parse(strings.Replace(marked, "^", "", 1))
		if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(e.Message, want) || e.Position != strings.Index(marked, "^") {
			t.Errorf("%s: got %#v, want %q", marked, err, want)
		}
	}
}

func TestParameters(t *testing.T) {
	for text, want := range map[string][]string{
		`select '?', "$1" -- ?`:   nil,
		"select ?, ?":             {"1", "2"},
		"select $2, ?1, ?, $02":   {"2", "1", "3"},
		"select $a, $B, $A, $$$$": {"a", "B"},
	} {
		if got := Parameters(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestMentions(t *testing.T) {
	for text, want := range map[string]bool{
		"t.n + 1": false, "'t' || tt": false, "(from T)": true, `n."t"`: true, "t.n + (select 1 from t x)": true,
	} {
		if Mentions(text, "t") != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range both(accepted, acceptedForCatalog) {
		f.Add(text)
	}
	for marked := range both(refused, refusedForCatalog) {
		f.Add(strings.Replace(marked, "^", "", 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if e, ok := errors.AsType[*Error](err); (s == nil) != ok || (ok && (e.Position < 0 || e.Position > len(text))) {
			t.Fatalf("got %#v and %#v", s, err)
		}
		switch s := s.(type) {
		case *Select:
			if !strings.HasSuffix(text[:len(s.Text)], strings.TrimLeft(s.Text, " \n")) {
				t.Fatalf("the query has moved: %q", s.Text)
			}
		case *Change:
			if !lex.Writes(text) {
				t.Fatal("a client would take the change for a query")
			}
			if got, want := parametersOf(s), Parameters(text); !slices.Equal(folded(got), folded(want)) {
				t.Fatalf("the clauses have the parameters %q, and the statement %q", got, want)
			}
		}
	})
}

// parametersOf takes the clauses backwards, which would number any ? that is left differently.
func parametersOf(c *Change) []string {
	clauses := []string{c.With, c.Source, c.Join, c.Expressions()}
	if c.OnConflict != nil {
		clauses = append(clauses, c.OnConflict.Expressions())
	}
	for _, b := range c.Branches {
		clauses = append(clauses, b.Expressions())
	}
	clauses = append(clauses, c.Returning)
	slices.Reverse(clauses)
	return Parameters(strings.Join(clauses, " "))
}

func folded(names []string) []string {
	return slices.Sorted(slices.Values(strings.Split(strings.ToLower(strings.Join(names, " ")), " ")))
}

package lex

import (
	"slices"
	"strings"
	"testing"
)

func TestTokens(t *testing.T) {
	letters := map[Kind]string{Word: "w", Quoted: "q", String: "s", Number: "n", Parameter: "p", Symbol: "", Unclosed: "!"}
	for text, want := range map[string]string{
		`select a.b, "x""y"`:           `w<select> w<a> <.> w<b> <,> q<"x""y">`,
		`'it''s' e'a\'b' 'c\'`:         `s<'it''s'> s<e'a\'b'> s<'c\'>`,
		`$$a'b$$ $t$ $$ $t$`:           `s<$$a'b$$> s<$t$ $$ $t$>`,
		`? ?12 $1and $name a$1`:        `p<?> p<?12> p<$1> w<and> p<$name> w<a$1>`,
		`-1 1.5e-3 .5 1_000 1e`:        `<-> n<1> n<1.5e-3> n<.5> n<1_000> n<1> w<e>`,
		"a -- b; 'c\nd":                `w<a> w<d>`,
		`a /* b /* ' */ ; */ c`:        `w<a> w<c>`,
		"\ufeffa\u00a0größe\u2003\xff": "w<a> w<größe> w<\xff>",
		`a 'b`:                         `w<a> !<'b>`,
		`a "b""`:                       `w<a> !<"b"">`,
		`a /* /* */`:                   `w<a> !</* /* */>`,
		`$x$ a $y$`:                    `!<$x$ a $y$>`,
	} {
		var got []string
		for token := range Tokens(text) {
			got = append(got, letters[token.Kind]+"<"+token.Text+">")
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestUnquoted(t *testing.T) {
	var got []string
	for token := range Tokens(`Bare "a""b" 'c''d' '' e'f'`) {
		got = append(got, token.Unquoted())
	}
	if want := []string{"Bare", `a"b`, "c'd", "", "e'f'"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVerbAndWrites(t *testing.T) {
	for _, c := range []struct {
		text, verb string
		writes     bool
	}{
		{"", "", false},
		{"/* delete */ select 'insert'", "SELECT", false},
		{"((from t))", "FROM", false},
		{"; delete from t", "DELETE", true},
		{"drop table t", "DROP", true},
		{"with a(x) as (select 1), b as materialized (from a) update t set n = 1", "UPDATE", true},
		{"with recursive a(x) using key (x) as (select 1) insert into t from a", "INSERT", true},
		{"with a as (select 1) select (1) update", "SELECT", false},
		{"with a as (select 1) (from a) order by 1", "SELECT", false},
	} {
		if verb, writes := Verb(c.text), Writes(c.text); verb != c.verb || writes != c.writes {
			t.Errorf("%s: got %q, %v; want %q, %v", c.text, verb, writes, c.verb, c.writes)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("select e'\\'', $a$ $a$, \"x\"\"\" /* /* */ */ -- y\n, ?1, .5e3\u00a0$")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for token := range Tokens(text) {
			if token.Text == "" || token.At < end || text[token.At:token.End()] != token.Text {
				t.Fatalf("%+v is not a stretch of the text after offset %d", token, end)
			}
			if alone := slices.Collect(Tokens(token.Text)); len(alone) != 1 || alone[0].Kind != token.Kind {
				t.Fatalf("%+v by itself is %+v", token, alone)
			}
			if len(token.Unquoted()) > len(token.Text) {
				t.Fatalf("%+v grows without its quotes", token)
			}
			end = token.End()
		}
	})
}

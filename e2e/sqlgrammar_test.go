package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// queryGrammar has no query whose rows depend on the order in which tables are read, and none that
// fails on some rows. A symbol with a capital is a SELECT with a <from> of its own. One that ends in
// a digit expands alike throughout its SELECT. A dot and a name are a column of some table in <from>.
var queryGrammar = map[string][]string{
	"unordered": {"<Rows>", "<Rows>", "<Lookup>", "<indexed>", "<keyed>", "<Groups>", "<Groups>", "<Groups>", "<Shadows>", "<Windows>", "<nested>"},
	"ordered":   {"<Top>", "<Top>", "<Top>", "<TopGroups>", "<Pairs> <setop> <Pairs> ORDER BY 2 <way>, 1 <limit>"},

	"Rows": {
		"SELECT <any>, <any>, <any> <from> <where>",
		"SELECT <any> AS a, <.n>, <.id> <from> <where>",
		"SELECT <star> <from> <where>",
		"SELECT DISTINCT <any>, <any> <from> <where>",
		"SELECT DISTINCT <int> <from>",
		"SELECT <int> AS a, a + <.n> AS b <from> WHERE a > <digit> AND <test>",
		"SELECT <.id>, (<Scalar>) <from> <where>",
		"SELECT <.id>, <any> <from> WHERE <subtest> AND <test>",
		"SELECT <.id>, l.* <from>, LATERAL (<Lateral>) l <where>",
	},
	"Lookup": {"SELECT <star> <from> WHERE <narrow>", "SELECT <.s>, <.id> <from> WHERE <narrow> AND <narrow>", "SELECT count(*) <from> WHERE <narrow>"},
	"indexed": {
		"FROM single WHERE n <op> <number>", "FROM single WHERE day <op> <date>", "SELECT count(*) FROM single WHERE f BETWEEN <number> AND <number>",
		"SELECT id, k FROM child WHERE s IN (<word>, <word>)", "FROM child WHERE m <op> <number>", "FROM pair WHERE code IN (<code>, <code>)",
		"FROM everywhere WHERE <number> <op> n",
	},
	"keyed": {
		"FROM <table> WHERE id IN (<number>, <digit>, 1<digit>)", "FROM <table> WHERE k IN (<number>, <digit>)", "FROM coded WHERE code IN (<code>, <code>)",
		"SELECT sum(n) FROM <table> WHERE id IN (<number>, <digit>) AND k IN (<number>, <digit>, <digit>)",
	},
	"Top": {
		"SELECT <any1>, <any2> <from> <where> ORDER BY <any1> <way>, <any2> <way> <limit>",
		"SELECT <any> AS a, <any> AS <name1> <from> <where> ORDER BY <name1> <way>, 1 <limit>",
		"SELECT <.n>, <int1> <from> <where> ORDER BY <any> <way>, <int1>, 1 <way> <limit>",
		"SELECT <alias>.k, <any> <from> <where> ORDER BY k <way>, 2, 1 <limit>",
		"SELECT <int> AS <name1> <from> <where> ORDER BY -<name1>, 1 <limit>",
		"SELECT DISTINCT <any>, <any> <from> <where> ORDER BY 1 <way>, 2 <limit>",
		"SELECT DISTINCT ON (<any1>) <any1>, <any2> <from> <where> ORDER BY <any1>, <any2> <way> <limit>",
		"SELECT <any>, <any> <from> <where> ORDER BY ALL <way> <limit>",
	},
	"Groups": {
		"SELECT <agg>, <agg> <from> <where>",
		"SELECT <agg>, <count> + 1 <from> <where> <having>",
		"SELECT <any1>, <agg>, <agg> <from> <where> GROUP BY <any1> <having>",
		"SELECT <any>, <any>, <agg> <from> <where> GROUP BY <both> <having>",
		"SELECT <any> AS a, <agg> <from> <where> GROUP BY a <having>",
		"SELECT <int1> + <count>, <agg> <from> <where> GROUP BY <int1>, <any> HAVING <int1> > <digit> OR <count> > 2",
		"SELECT <any1>, <int2>, grouping(<any1>), <agg> <from> <where> GROUP BY <sets> <having>",
		"SELECT DISTINCT <count> <from> <where> GROUP BY <any>",
		"SELECT <any1> <from> <where> GROUP BY <any1>",
		"SELECT <digit>, <agg> <from> <where> GROUP BY 1",
		"SELECT <int1>, sum(<count>) OVER (ORDER BY <int1>) AS w <from> <where> GROUP BY <int1> QUALIFY w > <digit>",
	},
	"TopGroups": {
		"SELECT <any>, <count> AS c <from> <where> GROUP BY 1 <having> ORDER BY c <way>, 1 <limit>",
		"SELECT <any1>, <agg> <from> <where> GROUP BY <any1> ORDER BY <count> <way>, <any1> <limit>",
	},
	"Shadows": {
		"SELECT <int> AS <name1>, <count> <from> WHERE <name1> <op> <digit> GROUP BY ALL",
		"SELECT <int1> AS <name1>, <count> <from> <where> GROUP BY <int1> HAVING <name1> <op> <digit>",
		"SELECT <count> AS <name1> <from> <where> GROUP BY <int> HAVING <name1> <op> <digit>",
		"SELECT <int> AS <name1>, <name1> + 1 <from> WHERE <name1> <op> <digit>",
		"SELECT <int1> AS <name1>, sum(<name1>) <from> <where> GROUP BY <int1> ORDER BY <name1> + 0, 1, 2 LIMIT 3",
		"SELECT <int1>, <count> AS <name1>, rank() OVER (ORDER BY <name1>) AS w <from> GROUP BY <int1> QUALIFY <name1> > w",
		"SELECT <int>, <window> AS <name1> <from> <where> QUALIFY <name1> <op> <digit>",
	},
	"Windows": {"SELECT <any>, <window> <from> <where>", "SELECT <any>, <any> <from> <where> QUALIFY <window> <op> <digit>"},
	"nested": {
		"<Pairs> <setop> <Pairs>",
		"(<Pairs>) UNION ALL BY NAME (SELECT * FROM (<Groups>))",
		"SELECT * FROM (<unordered>)",
		"SELECT count(*) FROM (<ordered>)",
		"SELECT a, sum(b), count(*) FROM (<Pairs>) GROUP BY a",
		"WITH c AS <materialized> (<Pairs>) SELECT * FROM c <outer> JOIN c d ON c.a = d.b",
		"WITH single AS (SELECT * FROM single WHERE n < <digit>), child AS (FROM single) FROM (<Pairs>)",
		"SELECT * FROM (WITH single AS (FROM pair) SELECT max(id) FROM single), (SELECT min(n) FROM single)",
		"WITH RECURSIVE r(a, b) AS (<Pairs> UNION SELECT t.n, t.k FROM r JOIN <table> t ON t.id = r.a) FROM r",
		"WITH RECURSIVE pair AS (SELECT n FROM pair WHERE id = <digit> UNION SELECT t.k FROM pair JOIN <table> t USING (n)) FROM pair",
	},
	"Pairs":   {"SELECT <int> AS a, <int> AS b <from> <where>", "SELECT <int> AS a, <count> AS b <from> <where> GROUP BY 1"},
	"Scalar":  {"SELECT <count> <from> <where>", "SELECT <count> <from> WHERE <related>", "SELECT <int> <from> WHERE <related> ORDER BY 1 LIMIT 1"},
	"Column":  {"SELECT <int> <from> <where>", "SELECT <.n> <from> WHERE <related>", "SELECT <count> <from> GROUP BY <any>", "SELECT <.n> <from> ORDER BY 1 <way> LIMIT 4"},
	"Lateral": {"SELECT <count>, <agg> <from> WHERE <related>", "SELECT <int> + <above>.k <from> <where> ORDER BY 1 LIMIT 2", "SELECT <above>.n, <count> <from> GROUP BY <.k>"},
	"subtest": {"<int> <not> IN (<Column>)", "<not> EXISTS (<Column>)", "<int> <op> (<Scalar>)", "<int> <op> ALL (<Column>)"},
	"related": {"<.id> = <above>.k", "<.k> = <above>.k AND <test>", "<.n> <op> <above>.n"},

	"join":  {"JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"},
	"outer": {"LEFT", "RIGHT", "FULL"},
	"on":    {"<equal>", "<equal>", "<equal>", "<equal> AND <test>", "<equal> AND <narrow>", "<equal> AND <equal>", "(<equal> OR <left>.n = <right>.id)"},
	"equal": {
		"<affinities>", "<affinities>", "<affinities>", "<affinities>", "<left>.<name> = <right>.<name>", "<left>.code = <right>.id",
		"<left1>.id = <right1>.id AND <left1>.k = <right1>.k", "<left1>.id = <right1>.k AND <left1>.k = <right1>.id",
		"<left>.n IS NOT DISTINCT FROM <right>.k", "<left>.id = <right>.id + 1", "<left>.code = <right>.code", "<left>.m = <right>.id",
	},
	"using": {"id", "k", "k", "id, k", "n", "code"},

	"where": {"", "", "", "WHERE <test>", "WHERE <test>", "WHERE <narrow>", "WHERE <test> AND <test>"},
	"test": {
		"<int> <op> <int>", "<int> <op> <number>", "<any> IS <not> NULL", "<text> <op> <word>", "<.s> LIKE 'a%'", "<narrow>",
		"(<test> OR <test>)", "NOT (<test>)", "<int> <not> IN (<digit>, <digit>, <number>)", "(<.n> IN (1, NULL)) IS NULL", "coalesce(<.n>, 0) < <digit>",
	},
	"narrow": {
		"<.id> = <number>", "<.k> = <number>", "<number> = <.id>", "<.id> IN (<number>, <number>, <digit>)", "<.id> = <digit> AND <.k> IN (<digit>, <digit>)",
		"<.code> = <code>", "<.code> IN (<code>, <code>)", "<.id> <op> <number>", "<.n> <op> <number>", "<number> <op> <.n>", "<.n> BETWEEN <number> AND <number>",
		"<.m> <op> <number>", "<.f> <op> <number>", "<.s> <op> <word>", "<.s> IN (<word>, <word>)", "<.day> <op> <date>",
	},
	"having": {"", "", "HAVING <count> <op> <digit>"},
	"both":   {"ALL", "1, 2", "2, 1, <any>"},
	"sets":   {"ROLLUP (<any1>, <int2>)", "CUBE (<any1>, <int2>)", "GROUPING SETS ((<any1>), (<int2>), ())", "<int2>, ROLLUP (<any1>)"},
	"limit":  {"", "LIMIT <digit>", "LIMIT <digit>", "LIMIT <digit> OFFSET <digit>", "LIMIT <$digit> OFFSET <$digit>", "OFFSET <digit>", "LIMIT 20%"},
	"star":   {"*", "*", "<alias>.*", "<alias>.* EXCLUDE (n)", "<alias>.* REPLACE (<int> AS k)", "COLUMNS('^[nms]$')", "<alias>"},

	"count": {"count(*)", "count(*)", "count(<any>)", "count(DISTINCT <any>)", "sum(<int>)", "max(<int>)", "count(*) FILTER (<test>)"},
	"agg": {
		"<count>", "<count>", "sum(<real>)", "avg(<int>)", "avg(<real>)", "min(<any>)", "max(<any>) FILTER (<test>)", "avg(<int>) FILTER (<test>)",
		"sum(DISTINCT <int>)", "avg(DISTINCT <real>)", "bool_or(<test>)", "bit_and(<int>)", "count(DISTINCT <int>) FILTER (<test>)", "<holistic>",
	},
	"holistic": {"median(<int>)", "var_pop(<real>)", "string_agg(<text1>, ',' ORDER BY <text1>)", "list(<int1> ORDER BY <int1>)", "count_if(<test>)", "max(<int>, 2)"},
	"window": {
		"rank() OVER (PARTITION BY <any> ORDER BY <any> <way>)", "count(*) OVER ()", "sum(<int>) OVER (PARTITION BY <any>)",
		"max(<int>) OVER (ORDER BY <.n> RANGE BETWEEN 1 PRECEDING AND CURRENT ROW)",
	},

	"any":  {"<int>", "<int>", "<int>", "<text>", "<real>", "<.day>"},
	"int":  {"<.id>", "<.k>", "<.k>", "<.n>", "<.n>", "<own>", "(<.n> + <.k>)", "(<.id> % 3)", "coalesce(<.n>, <digit>)", "CASE WHEN <test> THEN <.k> END"},
	"real": {"<.m>", "<.f>", "(<.m> * <.n>)", "(<.f> + <.k>)"},
	"text": {"<.s>", "<.s>", "<.code>", "upper(<.s>)", "(<.s> || <.n>)"},

	"name":   {"id", "k", "n"},
	"number": {"<digit>", "<digit>", "<digit>", "<$digit>", "<$digit>", "1<digit>", "-1", "<digit>.0", "<digit>.5", "<digit>e0", "'<digit>'", "'0<digit>'", "<$real>", "NULL", "99999999999"},
	"code":   {"'<digit>'", "'0<digit>'", "<digit>", "<$code>", "<$digit>"},
	"word":   {"'a'", "'b'", "'A'", "''", "'é'", "'ab'::VARCHAR", "<$word>"},
	"date":   {"DATE '2027-01-1<digit>'", "'2027-01-1<digit>'", "'2027-1-1<digit>'", "TIMESTAMP '2027-01-1<digit> 12:00:00'", "<$date>"},
	"digit":  strings.Split("0123456789", ""),

	"op":           {"=", "=", "<>", "<", "<=", ">", ">="},
	"not":          {"", "NOT"},
	"way":          {"", "DESC", "NULLS FIRST", "DESC NULLS FIRST"},
	"setop":        {"UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"},
	"materialized": {"", "MATERIALIZED", "NOT MATERIALIZED"},

	"change": {
		"INSERT OR REPLACE INTO <written> VALUES (<digit>, <digit>, '<digit>', <digit>, 'b', <digit>.25, NULL, '2027-01-1<digit>', 1)",
		"INSERT OR IGNORE INTO <written> SELECT range, <digit>, range::VARCHAR, range % 7, NULL, NULL, range / 4, NULL, <digit> FROM range(<digit>, 14)",
		"UPDATE <written> SET n = nullif((id + <digit>) % 8, 3), s = 'ab', m = <digit>.5, f = <digit> WHERE id % 5 = <digit>",
		"DELETE FROM <written> WHERE n = <digit>",
	},
}

var queryParameters = map[string][]any{
	"digit": {0, 1, 2, 3, 5, 8},
	"real":  {1.0, 2.5, 0.25},
	"code":  {"1", "01", "7"},
	"word":  {"a", "b", ""},
	"date":  {"2027-01-12", "2027-01-15"},
}

// A drafter writes one random statement.
type drafter struct {
	random  *rand.Rand
	args    []any
	aliases int
	*scope
}

// A scope is a SELECT that is being written, or one of its joins.
type scope struct {
	above       *scope
	sources     []source
	left, right []source
	merged      []string // by USING
	fixed       map[string]string
}

type source struct {
	alias string
	*randomTable
}

func draft(random *rand.Rand, symbol string) question {
	d := &drafter{random: random, scope: &scope{fixed: map[string]string{}}}
	text := d.symbol(symbol)
	return question{text, d.args, symbol == "ordered"}
}

func oneOf[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

var querySymbol = regexp.MustCompile(`<[.$]?[A-Za-z]+[0-9]?>`)

func (d *drafter) expand(template string) string {
	return querySymbol.ReplaceAllStringFunc(template, func(s string) string { return d.symbol(strings.Trim(s, "<>")) })
}

func (d *drafter) symbol(name string) string {
	if text, ok := d.fixed[name]; ok {
		return text
	}
	switch stem := strings.TrimRight(name, "12"); {
	case stem != name:
		text := d.symbol(stem)
		d.fixed[name] = text
		return text
	case name[0] == '.':
		return d.column(name[1:])
	case name[0] == '$':
		d.args = append(d.args, oneOf(d.random, queryParameters[name[1:]]))
		return fmt.Sprint("$", len(d.args))
	case unicode.IsUpper(rune(name[0])):
		defer d.enter(&scope{})()
		d.fixed["from"] = "FROM " + d.from(d.width(name))
	case queryGrammar[name] == nil:
		return d.name(name)
	}
	return d.expand(oneOf(d.random, queryGrammar[name]))
}

func (d *drafter) enter(s *scope) (leave func()) {
	s.above, s.fixed, d.scope = d.scope, map[string]string{}, s
	return func() { d.scope = s.above }
}

// width keeps subqueries narrow, since they may be run for each row.
func (d *drafter) width(block string) int {
	if len(d.above.sources) > 0 || block == "Lookup" {
		return oneOf(d.random, []int{1, 1, 1, 2})
	}
	return oneOf(d.random, []int{1, 1, 1, 2, 2, 2, 3, 3, 4})
}

func (d *drafter) name(kind string) string {
	switch kind {
	case "table":
		return oneOf(d.random, randomTables).name
	case "written":
		return oneOf(d.random, randomTables[:writtenTables]).name
	case "above":
		return oneOf(d.random, d.above.sources).alias
	case "left":
		return oneOf(d.random, d.left).alias
	case "right":
		return oneOf(d.random, d.right).alias
	case "affinities":
		left, right := oneOf(d.random, d.left), oneOf(d.random, d.right)
		return fmt.Sprintf("%s.%s = %s.%s", left.alias, left.affinity, right.alias, right.affinity)
	case "own":
		return oneOf(d.random, d.sources).own()
	case "alias":
		return oneOf(d.random, d.sources).alias
	}
	panic("the grammar has no symbol " + kind)
}

func (d *drafter) column(name string) string {
	if (len(d.sources) == 1 || slices.Contains(d.merged, name)) && d.random.IntN(3) > 0 {
		return name
	}
	return d.name("alias") + "." + name
}

// from returns a join of so many tables, and adds those whose columns it gives to the scope.
func (d *drafter) from(tables int) string {
	if tables == 1 {
		return d.table()
	}
	start, onRight := len(d.sources), oneOf(d.random, []int{1, 1, 1, tables - 1})
	left := d.from(tables - onRight)
	middle := len(d.sources)
	right := d.from(onRight)
	if onRight > 1 {
		right = "(" + right + ")"
	}
	kind, condition := d.join(&scope{sources: d.sources[start:], left: d.sources[start:middle], right: d.sources[middle:]})
	if strings.Contains(kind, "SEMI") || strings.Contains(kind, "ANTI") {
		d.sources = d.sources[:middle]
	}
	return strings.Join([]string{left, kind, right, condition}, " ")
}

func (d *drafter) join(sides *scope) (kind, condition string) {
	switch lot, two := d.random.IntN(20), len(sides.sources) == 2; {
	case lot == 0 && two:
		return "CROSS JOIN", ""
	case lot == 1 && two:
		return d.expand("NATURAL <join>"), ""
	case lot < 7 && two:
		using := d.symbol("using")
		d.merged = append(d.merged, strings.Split(using, ", ")...)
		return d.symbol("join"), "USING (" + using + ")"
	}
	defer d.enter(sides)()
	return d.symbol("join"), d.expand("ON <on>")
}

func (d *drafter) table() string {
	d.aliases++
	s := source{fmt.Sprint("t", d.aliases), oneOf(d.random, randomTables)}
	if s.rows == 0 { // it leaves little to compare, so it must be drawn twice
		s.randomTable = oneOf(d.random, randomTables[len(randomTables)-3:])
	}
	if d.sources = append(d.sources, s); d.random.IntN(15) == 0 {
		return d.expand("(FROM "+s.name+" WHERE id <op> <digit>) ") + s.alias
	}
	return s.name + " " + s.alias
}

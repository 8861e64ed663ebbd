package statement

import (
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/internal/sql/object"
)

type options = map[string]string

var acceptedForCatalog = map[string]Statement{
	`create mapping m (a decimal(3, 1)[] external name "__key.a", b struct(x int, y t)) type IMap`: &CreateMapping{
		Name: "m", Type: object.Cache, Columns: []Field{{"a", "decimal(3, 1)[]", "__key.a", 20}, {"b", "struct(x int, y t)", "", 63}},
	},
	`create or replace external mapping m external name s."t.u" data connection c connector type JDBC options ('A' = 'it''s', n = 5)`: &CreateMapping{
		Name: "m", External: []string{"s", "t.u"}, Type: object.Postgres, Connection: "c", Options: options{"a": "it's", "n": "5"}, Replace: true,
	},
	"create data connection if not exists c type NATS":          &CreateConnection{Name: "c", Type: object.NATS, Shared: true, IfNotExists: true},
	"create data connection c type x not shared options (a='')": &CreateConnection{Name: "c", Type: "x", Options: options{"a": ""}},

	"create view v (a) as from t;":           &CreateView{Name: "v", Columns: []string{"a"}, Query: "                     from t"},
	"create type p (x double precision)":     &CreateType{Name: "p", Fields: []Field{{"x", "double precision", "", 17}}},
	"drop data connection if exists c":       &Drop{object.KindConnection, "c", true},
	"drop external mapping m":                &Drop{object.KindMapping, "m", false},
	"alter job j options (a = 'b') resume":   &AlterJob{"j", "RESUME", options{"a": "b"}},
	"drop job if exists j with snapshot s":   &DropJob{"j", "s", true},
	"create or replace snapshot s for job j": &CreateSnapshot{Name: "s", Job: "j", Replace: true},
	"drop snapshot s":                        &DropSnapshot{Name: "s"},
	"show data connections":                  &Show{What: "DATA CONNECTIONS"},
	"show resources for c":                   &Show{"RESOURCES", "c"},

	"create job j options (a = TRUE) as sink into t from s;": &CreateJob{Name: "j", Options: options{"a": "true"}, Statement: "sink into t from s"},
	"sink into t from s": &Change{Action: Action{Verb: Insert}, Table: plain, Alias: "t", Source: "from s", Sink: true},
}

var refusedForCatalog = map[string]string{
	"create or replace view ^if not exists v as from t":    "either",
	"create ^or replace job j as sink into t from s":       "DROP",
	"create view n^.v as from t":                           "namespace",
	"create view v as select ^?":                           "parameters",
	"create view v as ^with c as (from t) delete from t":   "expected a query",
	"create mapping m (a int)^":                            "TYPE or DATA CONNECTION",
	"create mapping m (a int, ^A int) type cache":          "twice",
	"create mapping m (a int ^not null) type cache":        "no constraint",
	"create mapping m (a^) type cache":                     "expected a type",
	"create mapping m type file options ('a'='', ^'A'='')": "twice",
	"create type p ^as enum ('a')":                         "list of fields",
	"create job j as ^delete from t":                       "INSERT INTO or SINK INTO",
	"create job j as ^insert into t from s returning *":    "RETURNING",
	"create job j as sink into t from s where a = ^$1":     "parameters",
	"alter job j options (a = 'b') ^suspend":               "only with RESUME",
	"alter job j ^stop":                                    "SUSPEND, RESUME or RESTART",
	"sink ^or replace into t from s":                       "expected INTO",
	"sink into t from s ^on conflict do nothing":           "use INSERT",
}

func TestErrorsKeepSecrets(t *testing.T) {
	for _, text := range []string{
		"create data connection c type nats options ('token' = hunter2)",
		"create data connection c type nats options ('hunter2' = 'a', 'hunter2' = 'b')",
		"create data connection c type nats 'hunter2'",
		"create data connection c 'hunter2'",
		"create 'hunter2' data connection c",
		"hunter2 create data connection c",
		`create mapping m type file options ('a' = "hunter2")`,
		"create mapping m type file options ('a' = 'b')hunter2",
		"create job j options ('a' = 'b''c' 'hunter2') as sink into t from s",
	} {
		if _, err := Parse(text); err == nil || strings.Contains(strings.ToLower(err.Error()), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]struct {
		columns, query string
		overwrite      bool
	}{
		"insert into t (a, b) values (?, 2), (3, ?)":           {"a b", "VALUES ($1, 2), (3, $2)", false},
		"insert or replace into t from s":                      {"", "from s", true},
		"with c as (from s) sink into t from c":                {"", "with c as (from s) SELECT * FROM (from c)", true},
		"insert into t values (default)":                       {},
		"insert into t default values":                         {},
		"insert or ignore into t from s":                       {},
		"insert into t from s on conflict do update set a = 1": {},
		"insert into t by name from s":                         {},
		"sink into t from s returning a":                       {},
		"delete from t":                                        {},
	} {
		s, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		columns, query, overwrite, ok := s.(*Change).Plain()
		if !slices.Equal(columns, strings.Fields(want.columns)) || query != want.query || overwrite != want.overwrite || ok != (query != "") {
			t.Errorf("%s: got %q, %q, %v, %v", text, columns, query, overwrite, ok)
		}
	}
}

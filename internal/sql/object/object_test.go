package object_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/object"
)

func field(name string, uses ...string) []object.Field {
	return []object.Field{{Column: column.Column{Name: name, Type: column.Type{Kind: column.Integer}}, Uses: uses}}
}

func view(name string, uses ...string) object.View { return object.View{Name: name, Uses: uses} }

func sample() *object.Catalog {
	return &object.Catalog{
		Connections: []object.Connection{{Name: "bus", Type: object.NATS}},
		Types:       []object.Type{{Name: "Address", Fields: field("at", "point")}, {Name: "point", Fields: field("x")}},
		Mappings: []object.Mapping{
			{Name: "events", Type: object.Stream, Connection: "bus", External: []string{"log"}},
			{Name: "people", Type: object.Cache, External: []string{"default", "person"}, Columns: field("home", "Address")},
		},
		Views: []object.View{view("adults", "people", "hr.pay"), view("voters", "adults")},
	}
}

func refusal(_ *object.Catalog, err error) error { return err }

func TestRefusals(t *testing.T) {
	c := sample()
	for code, cases := range map[cacheop.Code]map[string]error{
		cacheop.Exists: {
			`mapping "people" exists`:      refusal(c.WithView(view("PEOPLE"), true)),
			`view "adults" exists`:         refusal(c.WithMapping(object.Mapping{Name: "adults"}, true)),
			`data connection "bus" exists`: refusal(c.WithConnection(object.Connection{Name: "Bus"}, false)),
			`type "point" exists`:          refusal(c.WithType(object.Type{Name: "point"}, false)),
		},
		cacheop.NotFound: {
			`no view "people"; SHOW VIEWS`: refusal(c.Without(object.KindView, "people")),
			`no data connection "db"`:      refusal(c.WithMapping(object.Mapping{Name: "m", Connection: "db"}, false)),
			`no type "line"`:               refusal(c.WithType(object.Type{Name: "t", Fields: field("a", "line")}, false)),
		},
		cacheop.Invalid: {
			`dropped while mapping "events"`:   refusal(c.Without(object.KindConnection, "BUS")),
			`dropped while mapping "people"`:   refusal(c.Without(object.KindType, "address")),
			`dropped while view "adults"`:      refusal(c.Without(object.KindMapping, "people")),
			`dropped while view "voters"`:      refusal(c.Without(object.KindView, "adults")),
			`replaced while type "Address"`:    refusal(c.WithType(object.Type{Name: "point"}, true)),
			`its type while mapping "events"`:  refusal(c.WithConnection(object.Connection{Name: "bus", Type: object.Postgres}, true)),
			`cannot use data connection "bus"`: refusal(c.WithMapping(object.Mapping{Name: "m", Type: object.Postgres, Connection: "bus"}, false)),
			"adults reads voters reads adults": refusal(c.WithView(view("adults", "Voters"), true)),
		},
	} {
		for want, err := range cases {
			if !cacheop.Has(err, code) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %#v, want code %d and %s", err, code, want)
			}
		}
	}
}

func TestAChangeLeavesTheOldCatalog(t *testing.T) {
	c := sample()
	replaced, err := c.WithView(view("VOTERS", "people"), true)
	if err != nil {
		t.Fatal(err)
	}
	dropped, err := replaced.Without(object.KindView, "adults")
	if err != nil || len(dropped.Views) != 1 || dropped.Views[0].Name != "VOTERS" || len(replaced.Views) != 2 {
		t.Fatalf("got %v and then %v, %v", replaced, dropped, err)
	}
	got, _ := json.Marshal(c)
	if want, _ := json.Marshal(sample()); string(got) != string(want) {
		t.Errorf("the old one is now %s", got)
	}
}

func TestUsersOfCaches(t *testing.T) {
	c := sample()
	for table, want := range map[string]string{"Person": `mapping "people"`, "hr.pay": `view "adults"`, "pay": "", "log": ""} {
		if got, ok := c.UserOf(table); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, want %q", table, got, want)
		}
	}
	if got := c.Readers("person"); !slices.Equal(got, []string{"people", "adults", "voters"}) {
		t.Errorf("the readers are %q", got)
	}
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"address[]":                            `STRUCT("at" INTEGER)[] Address`,
		`STRUCT(point "point", address point)`: `STRUCT(point STRUCT("x" INTEGER), address STRUCT("x" INTEGER)) point`,
		"STRUCT(point DECIMAL(3, 1), b INT)":   "STRUCT(point DECIMAL(3, 1), b INT) ",
	} {
		if got, uses := sample().Expand(text); got+" "+strings.Join(uses, ",") != want {
			t.Errorf("%s: got %s and %q", text, got, uses)
		}
	}
}

func TestMerge(t *testing.T) {
	c := sample()
	if _, replaced, err := c.Merge(sample()); err != nil || len(replaced) > 0 {
		t.Errorf("with its like: %q, %v", replaced, err)
	}
	merged, replaced, err := c.Merge(&object.Catalog{Views: []object.View{view("people"), view("voters"), view("new")}})
	if err != nil || merged.Len() != c.Len()+1 || !slices.Equal(replaced, []string{`mapping "people"`, `view "voters"`}) {
		t.Errorf("got %v, %q, %v", merged, replaced, err)
	}
	if _, _, err := c.Merge(&object.Catalog{Views: []object.View{view("people", "voters")}}); err == nil {
		t.Error("the merge made a cycle")
	}
}

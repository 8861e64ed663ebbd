package duck_test

import (
	"strings"
	"testing"

	"github.com/grid/grid/internal/sql/duck"
)

func TestType(t *testing.T) {
	db, err := duck.Open(duck.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for text, want := range map[string]string{
		"int -- of a sort":                 "INTEGER",
		"timestamp with time zone[]":       "TIMESTAMPTZ[]",
		"struct(object object, n real)":    `STRUCT("object" JSON, "n" FLOAT)`,
		"address":                          "does not exist",
		"map(int, int)[]":                  "not supported",
		"struct(a varchar collate nocase)": "collations",
		"int), (select 1":                  "expected a type",
		"int; select 1":                    "expected a type",
	} {
		typ, err := db.Type(t.Context(), text)
		if (err == nil && typ.String() != want) || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v", text, typ, err)
		}
	}
}

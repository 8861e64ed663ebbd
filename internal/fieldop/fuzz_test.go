package fieldop

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/grid/grid/internal/codec"
)

// FuzzParseFilter holds that a node accepts whatever is parsed, and that a record which holds the
// operand is equal to it, and neither less nor greater.
func FuzzParseFilter(f *testing.F) {
	for _, text := range []string{"salary>=1000", " name = Ann ", `a.b!="x=y"`, "==1.0", "t<2024-01-31", `m={"a":[1,null]}`, "a=1 and b=2", "n=1e999"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := ParseFilter(text)
		if err != nil {
			return
		}
		if err := filter.Validate(); err != nil {
			t.Fatalf("it parses, but is not valid: %v", err)
		}
		record := filter.Value
		if filter.Path != "" {
			names := strings.Split(filter.Path, ".")
			for i := range names {
				record = encode(t, map[string]codec.Raw{names[len(names)-1-i]: record})
			}
		}
		for test, want := range map[Test]bool{Eq: true, Ne: false, Lt: false, Gt: false} {
			if filter.Test = test; filter.Match(record) != want {
				t.Fatalf("%s matches %s: %v", test, toJSON(record), !want)
			}
		}
	})
}

// FuzzParseOps holds that operations read as encoding/json reads them, and give a record that is
// still sound.
func FuzzParseOps(f *testing.F) {
	for _, text := range []string{
		`{"op":"add","field":"n","value":1}`,
		` [{"op":"list-get-by-index-range","field":"l","index":-2,"count":9223372036854775807},{"op":"get"}]`,
		`[{"op":"list-sort","field":"l","descending":true},{"op":"map-put","field":"m","key":"k","value":[{}]}]`,
		`{"op":"map-remove-by-key-range","field":"m","from":"a","to":null}`,
		`{"op":"list-insert","field":"l","index":-9223372036854775808,"value":"x"}`,
	} {
		f.Add([]byte(text))
	}
	record := fromJSON(f, `{"n":1,"s":"b","l":[30,10,20],"m":{"a":3,"b":1}}`)
	f.Fuzz(func(t *testing.T, text []byte) {
		ops, err := ParseOps(text)
		if err != nil {
			return
		}
		if got, want := outlines(ops), modelOutlines(t, text); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		before := bytes.Clone(record)
		next, _, results, err := Apply(record, ops)
		if !bytes.Equal(record, before) {
			t.Fatal("the record was changed in place")
		}
		if err == nil && (len(results) != len(ops) || (next != nil && check(next) != nil)) {
			t.Fatalf("%d results, and the record %x", len(results), next)
		}
	})
}

// An outline is what an operation says apart from its operands.
type outline struct {
	Op         Kind
	Field      string
	Descending bool
}

func outlines(ops []Op) (all []outline) {
	for _, op := range ops {
		all = append(all, outline{op.Kind, op.Field, op.Descending})
	}
	return all
}

func modelOutlines(t *testing.T, text []byte) (all []outline) {
	if text = bytes.TrimSpace(text); text[0] == '{' {
		text = []byte("[" + string(text) + "]")
	}
	if err := json.Unmarshal(text, &all); err != nil {
		t.Fatalf("it parses, but encoding/json says: %v", err)
	}
	return all
}

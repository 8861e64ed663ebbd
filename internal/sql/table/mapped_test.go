package table_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/table"
)

// mapping takes columns written as name:KIND:external.
func mapping(info *cacheop.Info, columns string) (*table.Schema, error) {
	var fields []object.Field
	for c := range strings.FieldsSeq(columns) {
		parts := strings.Split(c, ":")
		fields = append(fields, object.Field{Column: col(parts[0], of(column.Kind(parts[1]))), External: parts[2]})
	}
	return table.Mapped(info, fields)
}

func TestMappedRecordsReadBack(t *testing.T) {
	for _, c := range []struct {
		key                           []string
		columns, names, cells, record string
	}{
		{nil, "__key:INTEGER: this:VARCHAR:", "__key this", `[1,"a"]`, `"a"`},
		{nil, "_KEY:INTEGER: a:INTEGER:b b:INTEGER:this.a", "_key a b", `[1,2,3]`, `{"b":2,"a":3}`},
		{[]string{"id"}, "n:INTEGER:__key id:VARCHAR:name", "n id", `[1,"a"]`, `{"id":1,"name":"a"}`},
		{[]string{"id"}, "n:INTEGER:ID", "_key", `[1]`, `{"id":1}`},
		{[]string{"id", "firm"}, "f:INTEGER:__key.firm", "f id", `[1,"a"]`, `{"firm":1,"id":"a"}`},
		{[]string{"id", "firm"}, "id:INTEGER:firm", "_key", `[["a","1"]]`, `{"firm":1}`},
	} {
		s := must(mapping(cache(c.key...), c.columns))
		address, record, err := s.Create(find(s, c.names), cells(c.cells))
		if err != nil {
			t.Fatalf("%s: %v", c.columns, err)
		}
		row, misfits := s.Reader(find(s, c.names)).Append(nil, 0, &cacheop.State{Key: address.Entry, Value: record})
		if text(record) != c.record || text(row) != c.cells || misfits != nil || strings.Count(visible(s), ",") != strings.Count(c.columns, " ") {
			t.Errorf("%s: shows %s, stored %s, read %s, %v", c.columns, visible(s), text(record), text(row), misfits)
		}
	}
}

func TestMappedKeepsWhatTheCacheDeclares(t *testing.T) {
	info := &declare(cache("id"), col("id", of(column.Integer)), col("a!", of(column.Integer)), col("b", of(column.Integer))).Cache
	info.Table.Indexes = []cacheop.Index{{Name: "i", Columns: []string{"b", "c"}}, {Name: "j", Columns: []string{"c"}}}
	s := must(mapping(info, "k:INTEGER:id x:INTEGER:b"))
	if _, _, err := s.Create(find(s, "k x"), cells("[1, 2]")); err == nil || !strings.Contains(err.Error(), `"a" cannot be NULL`) {
		t.Errorf("without a column that is NOT NULL: %v", err)
	}
	if got := text(must(s.Update(js(`{"x":0,"b":1}`), find(s, "x"), cells("[2]")))); got != `{"x":0,"b":2}` {
		t.Errorf("the update gave %s", got)
	}
	if got := s.Cache.Table.Indexes; !reflect.DeepEqual(got, []cacheop.Index{{Name: "i", Columns: []string{"x"}}}) {
		t.Errorf("the indexes are %v", got)
	}
	if s.Fingerprint() == must(mapping(info, "k:INTEGER:id x:INTEGER:c")).Fingerprint() {
		t.Error("another field has the same fingerprint")
	}
}

func TestMappedRefusals(t *testing.T) {
	for columns, want := range map[string]string{
		"k:VARCHAR:__key":         "several parts",
		"k:VARCHAR:__key.x":       `no part "x"`,
		"k:DOUBLE:id":             "a key is made of",
		"a:INTEGER:x b:INTEGER:X": "both stand for",
		"_val:JSON:x":             "hidden column",
		"a:BIGINT:_expires":       "cannot be mapped",
	} {
		if _, err := mapping(cache("id", "firm"), columns); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", columns, err, want)
		}
	}
}

func TestForeignHasNoKey(t *testing.T) {
	s := table.Foreign("f", []column.Column{col(table.Key, of(column.Integer))})
	if _, isPart := s.Part(0); isPart || s.Inferred() || s.Cache.Partitions() != 1 || visible(s) != "_key INTEGER" || len(s.Columns) != 2 {
		t.Errorf("got %+v", s)
	}
}

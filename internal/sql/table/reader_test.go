package table_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/table"
)

func people() *table.Schema {
	return declare(cache("id"), col("id", of(column.Integer)), col("name!", of(column.Varchar)),
		col("age", of(column.TinyInt)), col("home", structOf(col("city", of(column.Varchar)))))
}

func TestAppend(t *testing.T) {
	s := people()
	r := s.Reader(find(s, "id name age home")) // shared, so that nothing may linger from the last record
	for _, c := range []struct{ entry, value, row, misfit string }{
		{"1", `{"id": 1, "name": "Ann", "age": 30}`, `[1,"Ann",30,null]`, ""},
		{"2", `{"Name": "Bo", "home": {"city": "Rome", "zip": 1}, "more": 1}`, `[2,"Bo",null,{"city":"Rome"}]`, ""},
		{"3", `{"id": "3", "name": "Cy", "age": null}`, `[3,"Cy",null,null]`, ""},
		{"4", `{"name": "Di", "age": 300}`, `[4,"Di",null,null]`,
			`cache people, key "4": the field "age" is 300, which does not fit TINYINT; repair the record, or read _val`},
		{"005", `{"name": "Ed"}`, `[null,"Ed",null,null]`, "read _entry"},
		{"6.6", `{"name": "Ed"}`, `[null,"Ed",null,null]`, "read _entry"},
		{"6", `{"id": 7, "name": "Fay"}`, `[null,"Fay",null,null]`, `"id" is 7`},
		{"7", `{"name": "Gil", "NAME": "Gil"}`, `[7,null,null,null]`, "more than one field"},
		{"8", `{"age": 1}`, `[8,null,1,null]`, "NOT NULL"},
		{"9", strings.Replace(wide(0, 1200, "1"), `"f1100": 1`, `"name": "Hal"`, 1), `[9,"Hal",null,null]`, ""},
		{"9", `12`, `[9,null,null,null]`, "the record is 12"},
	} {
		record := state(c.entry, c.value)
		row, misfits := r.Append(nil, 0, &record)
		if text(row) != c.row || (misfits == nil) != (c.misfit == "") || misfits != nil && !strings.Contains(misfits[0].Err.Error(), c.misfit) {
			t.Errorf("%s is %s, %v; want %s, %q", c.value, text(row), misfits, c.row, c.misfit)
		}
	}
}

func TestDamagedRecordsAreMisfits(t *testing.T) {
	s, whole := people(), js(`{"name": "Ann", "home": {"city": "Rome"}}`)
	for size := range len(whole) {
		if _, misfits := s.Reader(everything(s)).Append(nil, 0, &cacheop.State{Key: "1", Value: whole[:size]}); misfits == nil {
			t.Errorf("%q fits", whole[:size])
		}
	}
}

func TestHiddenColumns(t *testing.T) {
	info := cache("id", "org")
	info.Affinity = "org"
	record := cacheop.State{Key: must(info.Address([]string{"1", "a b"})).Entry, Value: js(`{"n": 1}`), Generation: 7, Expires: 9}
	s := infer(info, record)
	row, misfits := s.Reader(everything(s)).Append(nil, 3, &record)
	if want := `[1,"a b",1,["1","a b"],"{\"n\":1}",7,9,3,"a=20b.1","gaFuAQ=="]`; text(row) != want || misfits != nil {
		t.Errorf("got %s, %v; want %s", text(row), misfits, want)
	}
	if part, ok := s.Part(find(s, "ORG")[0]); !ok || part != 1 || !slices.Equal(s.AffinityParts(), []int{1}) {
		t.Errorf("org is part %d, %v, and the affinity is %v", part, ok, s.AffinityParts())
	}
	if _, ok := s.Part(find(s, table.Key)[0]); ok {
		t.Error("a key of two parts is one of them")
	}
}

func TestAFieldMayRepeatItsKeyAsATime(t *testing.T) {
	for _, entry := range []string{"2020-01-02", "2020-01-02T00=3A00=3A00Z"} {
		record := cacheop.State{Key: entry, Value: x(at("2020-01-02T00:00:00Z"))}
		if s := infer(cache("x"), record); !s.Covers(&record) {
			t.Errorf("%s does not fit %s", entry, visible(s))
		}
	}
}

type employee struct {
	ID     int
	Name   string
	Org    int
	Salary float64
	Active bool
	Hired  time.Time
}

func employees() []cacheop.State {
	records := make([]cacheop.State, 1024)
	for i := range records {
		id := 100_000 + i
		e := employee{id, "employee " + strconv.Itoa(i), i % 100, float64(i) * 1.25, i%2 == 0, time.Unix(1e9+int64(i), 0).UTC()}
		records[i] = cacheop.State{Key: strconv.Itoa(id), Value: raw(e)}
	}
	return records
}

func employeeSchemas() map[string]*table.Schema {
	return map[string]*table.Schema{
		"inferred": infer(cache("id"), employees()...),
		"decimal": declare(cache("id"), col("id", of(column.Integer)), col("name", of(column.Varchar)), col("org", of(column.Integer)),
			col("salary", dec(15, 2)), col("active", of(column.Boolean)), col("hired", of(column.Timestamp))),
	}
}

func TestAppendDoesNotAllocate(t *testing.T) {
	record, row := &employees()[7], make([]byte, 0, 256)
	for name, s := range employeeSchemas() {
		r := s.Reader(find(s, "id name org salary active hired"))
		if n := testing.AllocsPerRun(10, func() { r.Append(row, 0, record) }); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	records := employees()
	for name, s := range employeeSchemas() {
		b.Run(name, func(b *testing.B) {
			r := s.Reader(find(s, "id name org salary active hired"))
			var row []byte
			for i := 0; b.Loop(); i++ {
				row, _ = r.Append(row[:0], 0, &records[i%len(records)])
			}
		})
	}
}

func BenchmarkShapeAdd(b *testing.B) {
	records, info := employees(), cache("id")
	var shape table.Shape
	for i := 0; b.Loop(); i++ {
		shape.Add(info, &records[i%len(records)])
	}
}

func BenchmarkCovers(b *testing.B) {
	s, record := employeeSchemas()["inferred"], &employees()[0]
	for b.Loop() {
		s.Covers(record)
	}
}

func BenchmarkCreate(b *testing.B) {
	s := employeeSchemas()["decimal"]
	columns := find(s, "id name org salary active hired")
	row, _ := s.Reader(columns).Append(nil, 0, &employees()[7])
	values := must(codec.Unmarshal[[]codec.Raw](row))
	for b.Loop() {
		if _, _, err := s.Create(columns, values); err != nil {
			b.Fatal(err)
		}
	}
}

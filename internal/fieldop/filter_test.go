package fieldop

import (
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var (
	noon        = time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
	noonInIndia = noon.In(time.FixedZone("", 5*3600+1800))
)

func person(t rapid.TB) []byte {
	type address struct {
		Zip  string `json:"zip"`
		City string `json:"city"`
	}
	return encode(t, struct {
		Name    string    `json:"name"`
		Salary  int       `json:"salary"`
		Address address   `json:"address"`
		Hired   time.Time `json:"hired"`
		Seen    time.Time `json:"seen"`
		Price   float64   `json:"unit.price"`
		Score   float64   `json:"score"`
		Boss    *string   `json:"boss"`
	}{"Ann Lee", 2000, address{"007", "Oslo"}, noon, noonInIndia, 1.1, math.NaN(), nil})
}

func where(t rapid.TB, text string) Filter {
	t.Helper()
	f, err := ParseFilter(text)
	if err != nil {
		t.Fatal(err)
	}
	if err := f.Validate(); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestTypedFiltersMatchWithoutAllocating(t *testing.T) {
	record := person(t)
	for text, want := range map[string]bool{
		`salary>=1000`: true, `salary < 2000`: false, `salary==2e3`: true, `salary="2000"`: false, `salary<abc`: false,
		`name=Ann Lee`: true, `name>Ann`: true, `name=a=b`: false, `name!=Tom and Jerry`: true,
		`address.zip="007"`: true, `address.zip=007`: true, `address.zip=7`: false,
		`address.city!=Oslo`: false, `address={"city":"Oslo","zip":"007"}`: true, `name.first=Ann`: false,
		`unit.price=1.10`: true, `score<5`: false, `score>5`: false,
		`hired=2024-03-01T13:00:00+01:00`: true, `seen=2024-03-01T12:00:00Z`: true, `seen>2024-03-01T13:00:00Z`: false,
		`hired>2024-03-01`: true, `seen<2024-03-02`: true, `seen>"2023"`: true, `hired>abc`: false,
		`boss=null`: true, `age=null`: true, `age!=1`: true, `age<1`: false, `age<=null`: false,
	} {
		f := where(t, text)
		if got := f.Match(record); got != want {
			t.Errorf("%s gave %t", text, got)
		}
		if n := testing.AllocsPerRun(5, func() { f.Match(record) }); n > 0 {
			t.Errorf("%s allocates %v times", text, n)
		}
	}
}

func TestFilterOnABareValue(t *testing.T) {
	if f := And(where(t, ">=5"), Filter{}, where(t, "<7")); !f.Match(integer(5)) || f.Match(integer(7)) {
		t.Errorf("%+v is not the range from 5 to 7", f)
	}
	if f := And(Filter{}); !f.Empty() || !f.Match(integer(1)) {
		t.Errorf("%+v states a condition", f)
	}
}

func TestParseFilterRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`salary`: "not a comparison", `a=>1`: "not one of =, !=", `a<>1`: "not one of =, !=",
		`a=`: "value is missing", `a>1 AND b<2`: "one comparison at a time",
	} {
		if _, err := ParseFilter(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	for _, f := range []Filter{
		{Test: "like"}, {Path: "a"}, {Test: Eq}, {Test: Eq, Value: value{0x92}}, {Test: In, Value: integer(1)},
		{Test: Exists, Value: integer(1)}, {Test: Exists, Filters: []Filter{{}}},
		{Test: AnyOf, Path: "a"}, {Test: NoneOf, Filters: []Filter{{Test: Lt}}},
	} {
		if f.Validate() == nil {
			t.Errorf("%+v passed", f)
		}
	}
}

func BenchmarkMatch(b *testing.B) {
	record, f := person(b), where(b, "salary>=1000")
	b.ReportAllocs()
	for b.Loop() {
		if !f.Match(record) {
			b.Fatal("no match")
		}
	}
}

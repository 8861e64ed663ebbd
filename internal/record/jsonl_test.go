package record

import (
	"encoding/json"
	"testing"
	"time"
)

func TestJSONL(t *testing.T) {
	expect(t, "{\"FULL_NAME\":\"Ann\",\"score\":1,\"x\":[]}\r\n \n\n{}", asJSONL, &person{"Ann", 1}, &person{})
	expect(t, `{"score":2}`, asLines, person{Score: 2})
	expect(t, "[12.0,1e3]", asJSONL, []int64{12, 1000})
	refuse[[]int](t, "[12.5]", asJSONL, `in:1: field "0": 12.5 is not a whole number`)
	expect(t, "[1.50]", asJSONL, []json.Number{"1.50"})
	expect(t, "[1]\n[2,3]\n", asJSONL, []int{1}, []int{2, 3})
	expect(t, `{"a":9007199254740993,"b":[18446744073709551615,{"c":-1}],"d":1.0}`, asJSONL, map[string]any{
		"a": int64(9007199254740993), "b": []any{uint64(18446744073709551615), map[string]any{"c": int64(-1)}}, "d": 1.0,
	})

	type timing struct {
		At   time.Time
		Took time.Duration
	}
	want := timing{time.Date(2024, 1, 31, 9, 0, 0, 0, time.UTC), time.Second}
	expect(t, `{"at":"2024-01-31T09:00:00Z","took":1000000000}`+"\n"+`{"at":"2024-01-31 09:00","took":"1s"}`, asJSONL, want, want)
	refuse[timing](t, `{"at":"01/02/2024"}`, asJSONL, `in:1: field "at": "01/02/2024" is not a date`)
}

func TestJSONLFillsUnexportedFields(t *testing.T) {
	type item struct{ count int8 }
	type order struct {
		ID    int
		items []item
	}
	expect(t, `{"id":1,"other":{},"Items":[{"count":2}]}`, asJSONL, order{1, []item{{2}}})
	expect(t, `{"id":1}`, asJSONL, struct{ *order }{&order{ID: 1}})
	refuse[order](t, `{"items":[{"count":300}]}`, asJSONL, `in:1: field "items.0.count": 300 does not fit in int8`)
	refuse[order](t, `{"items":[{"count":3`, asJSONL, `in:1: invalid JSON`)
}

func TestJSONLRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"{}\n\n" + `{"score":"high"}`: `in:3: field "score": a string does not fit in float64`,
		`{"score":1,"score":2}`:       `in:1: field "score" is given twice`,
		"null":                        `in:1: "null" is not a JSON object`,
		`[{"score":1}]`:               `in:1: "[{\"score\":1}]" is not a JSON object; ` + oneValueALine,
		"{\n  \"score\": 1\n}":        "in:1: invalid JSON at byte 2: unexpected EOF; " + oneValueALine,
		"{} {}":                       "in:1: invalid JSON at byte 4",
	} {
		refuse[person](t, text, asJSONL, want)
	}
	refuse[person](t, "full_name,score\n", asLines, `in:1: the task reads records, but "full_name,score" is a plain line; give --input-format csv or json when you store it, or pass it to a flow`)
}

package codec

import (
	"log/slog"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
)

// shout can be read from text but not written to it, as is common for options.
type shout string

func (s *shout) UnmarshalText(text []byte) error {
	*s = shout(strings.ToUpper(string(text)))
	return nil
}

type argument struct {
	Count  int8           `json:"count"`
	Where  *point         `json:"where"`
	Names  []string       `json:"names"`
	ByID   map[int]string `json:"by_id"`
	Data   []byte         `json:"data"`
	Since  time.Time      `json:"since"`
	Wait   time.Duration  `json:"wait"`
	Big    []*big.Int     `json:"big"`
	Level  slog.Level     `json:"level"`
	Shout  shout          `json:"shout"`
	Extra  any            `json:"extra"`
	hidden int
}

func TestFromJSON(t *testing.T) {
	for text, want := range map[string]argument{
		` {"COUNT": 1e2, "where": null, "names": null, "hidden": 1} `: {Count: 100, hidden: 1},
		`{"by_id": {"-7": "x"}, "data": "AQI="}`:                      {ByID: map[int]string{-7: "x"}, Data: []byte{1, 2}},
		`{"since": "2024-01-02T03:04:05Z", "wait": "1m"}`:             {Since: time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC), Wait: time.Minute},
		`{"wait": 5, "big": [12, "13", null]}`:                        {Wait: 5, Big: []*big.Int{big.NewInt(12), big.NewInt(13), nil}},
		`{"level": "WARN", "shout": "hi"}`:                            {Level: slog.LevelWarn, Shout: "HI"},
		`{"names": ["\ud83d\ude00\/\udcff\t", ""]}`:                   {Names: []string{"😀/\xff\t", ""}},
		`{"extra": [9223372036854775807, 9223372036854775809, 9007199254740993.0, 0.50, 1e30]}`: {
			Extra: []any{int64(9223372036854775807), uint64(9223372036854775809), int64(9007199254740993), 0.5, 1e30},
		},
	} {
		if got, err := FromJSON[argument]([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, error %v", text, got, err)
		}
	}
}

func TestFromJSONIsStrict(t *testing.T) {
	for text, want := range map[string]string{
		``:                                  "expected JSON, got nothing",
		`{} x`:                              "not valid JSON at byte 4",
		`{"count":`:                         "unexpected end",
		`null`:                              "expected an object, got null",
		`[1]`:                               "expected an object, got a list",
		`{"where": {"z": 1}}`:               `field where: unknown field "z"; the fields are X, Y`,
		`{"count": 1, "count": 2}`:          "field count: it is given twice",
		`{"count": "1\n"}`:                  `field count: expected a whole number, got the string "1\n"`,
		`{"count": 128}`:                    "field count: expected a whole number from -128 to 127, got 128",
		`{"count": 1.00000000000000000001}`: "field count: expected a whole number",
		`{"count": 1e999999999}`:            "field count: expected a whole number",
		`{"names": ["a", null]}`:            "field names[1]: expected a string, got null",
		`{"by_id": {"x": ""}}`:              `field by_id["x"]: as a key: expected a whole number`,
		`{"by_id": {"null": ""}}`:           "as a key: expected a whole number",
		`{"data": "!"}`:                     "base64",
		`{"since": "today"}`:                "field since: expected a time such as",
		`{"wait": null}`:                    "field wait: expected a duration",
		`{"level": null}`:                   "got null",
		`{"big": [1.5]}`:                    "field big[0]: expected a big.Int, got 1.5",
		`{"extra": 1e999}`:                  "fits a float64",
	} {
		_, err := FromJSON[argument]([]byte(text))
		failsWith(t, err, want)
	}
	_, err := FromJSON[pair]([]byte("null"))
	failsWith(t, err, "got null")
	_, err = FromJSON[any]([]byte(strings.Repeat("[", 1001) + strings.Repeat("]", 1001)))
	failsWith(t, err, "nests more than 1000 deep")
}

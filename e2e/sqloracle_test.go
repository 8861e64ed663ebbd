package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
)

// An oracle is a single database with the same tables as a grid.
type oracle struct {
	sqlReader
	single *duck.Conn
}

func newOracle(r sqlReader) *oracle {
	db := must[*duck.DB](r.T)(duck.Open(duck.Config{}))
	r.Cleanup(db.Close)
	conn := must[*duck.Conn](r.T)(db.Conn())
	r.Cleanup(conn.Release)
	return &oracle{r, conn}
}

func (o *oracle) subtest(name string, run func(*oracle)) {
	o.Run(name, func(t *testing.T) { run(&oracle{sqlReader{sqlWriter{t, o.grid}}, o.single}) })
}

func (o *oracle) execSingle(statement string) {
	o.Helper()
	if err := o.single.Exec(o.Context(), statement, nil); err != nil {
		o.Fatalf("%s: %v", statement, err)
	}
}

func askSingle[T any](o *oracle, query string) (rows []T) {
	o.Helper()
	check(o.T, o.single.Query(o.Context(), query, nil, func(_ []column.Column, page []byte) error {
		more, err := codec.Collect(codec.Rows[[]T](duck.Pages(page)()))
		rows = append(rows, slices.Concat(more...)...)
		return err
	}))
	return rows
}

// load copies a table of the single database to the cache of that name.
func (o *oracle) load(table, key string) {
	type record struct {
		Key   []string  `json:"key"`
		Value codec.Raw `json:"value"`
	}
	loader := must[*cache.Cache[codec.Raw]](o.T)(client.OpenCache[codec.Raw](deadline(o.T), o.client, table)).Loader(o.Context())
	for _, r := range askSingle[record](o, fmt.Sprintf("SELECT {key: [%s]::VARCHAR[], value: t} FROM %s t", key, table)) {
		check(o.T, loader.Put(r.Key, r.Value))
	}
	check(o.T, loader.Close())
}

// A question is a query with the values of its parameters $1, $2 and so on.
type question struct {
	text    string
	args    []any
	ordered bool // it leaves no doubt about the order of its rows
}

func (q question) String() string {
	args, _ := json.Marshal(q.args) // they are numbers and strings
	return fmt.Sprintf("%s -- %s", q.text, args)
}

// ask returns the grid's answer and the single database's.
func (o *oracle) ask(q question) (got, want answer) {
	query, args := cacheop.Query{Text: q.text}, duck.Args{}
	for i, arg := range q.args {
		value := must[[]byte](o.T)(codec.Marshal(arg))
		query.Args, args[strconv.Itoa(i+1)] = append(query.Args, cacheop.Arg{Value: value}), value
	}
	for page, err := range query.Pages(deadline(o.T), o.client.Caches().Backend) {
		if got.err = err; err == nil {
			check(o.T, got.add(page.Columns, page.Data))
		}
	}
	want.err = o.single.Query(deadline(o.T), q.text, args, want.add)
	if !q.ordered {
		slices.SortFunc(got.rows, compareRows)
		slices.SortFunc(want.rows, compareRows)
	}
	return got, want
}

// wantSame returns the answer to a question that has one.
func (o *oracle) wantSame(q question) answer {
	o.Helper()
	got, want := o.ask(q)
	if want.err != nil || !got.equals(want) {
		o.Errorf("%v\n got %v\nwant %v", q, got, want)
	}
	return want
}

// An answer is the rows of a query, or its failure.
type answer struct {
	columns string
	rows    [][]cell
	err     error
}

func (a *answer) add(columns []column.Column, page []byte) error {
	if len(columns) > 0 {
		a.columns = column.Declare(columns)
	}
	for raw, err := range codec.Rows[[]codec.Raw](duck.Pages(page)()) {
		if err != nil {
			return err
		}
		row := make([]cell, len(raw))
		for i := range raw {
			if row[i], err = newCell(columns[i].Type.Kind, raw[i]); err != nil {
				return err
			}
		}
		a.rows = append(a.rows, row)
	}
	return nil
}

func (a answer) equals(b answer) bool {
	if a.err != nil || b.err != nil {
		return a.err != nil && b.err != nil
	}
	return a.columns == b.columns && slices.CompareFunc(a.rows, b.rows, compareRows) == 0
}

func (a answer) String() string {
	if a.err != nil {
		return a.err.Error()
	}
	return fmt.Sprintf("(%s) %d rows %.600s", a.columns, len(a.rows), fmt.Sprint(a.rows))
}

// A cell is compared by its JSON, unless it is a float, whose last digits depend on the order of additions.
type cell struct {
	json  string
	float float64
}

func newCell(kind column.Kind, raw codec.Raw) (cell, error) {
	text, _, err := codec.AppendJSON(nil, raw)
	if f, notNumber := strconv.ParseFloat(string(text), 64); notNumber == nil && (kind == column.Double || kind == column.Float) {
		return cell{float: f}, err
	}
	return cell{json: string(text)}, err
}

func (c cell) String() string { return cmp.Or(c.json, fmt.Sprint(c.float)) }

func compareRows(a, b []cell) int {
	const tolerance = 1e-10
	return slices.CompareFunc(a, b, func(x, y cell) int {
		if math.Abs(x.float-y.float) <= tolerance*max(1, math.Abs(x.float)) {
			return strings.Compare(x.json, y.json)
		}
		return cmp.Or(strings.Compare(x.json, y.json), cmp.Compare(x.float, y.float))
	})
}

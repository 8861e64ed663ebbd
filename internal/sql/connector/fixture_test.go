package connector

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/testbed"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // tests mostly wait for timeouts; the command line can still say otherwise
	m.Run()
}

type options = map[string]string

// deadline bounds a test that has gone wrong. It measures nothing.
func deadline(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	check(t, testbed.Await(deadline(t), what, condition))
}

func wantEqual[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func newHub(t testing.TB, config Config) *Hub {
	config.Dir = t.TempDir()
	h := New(config)
	t.Cleanup(h.Close)
	return h
}

// mapping takes columns such as "id BIGINT", "pay DECIMAL(9,2)" and "tags VARCHAR[]".
func mapping(kind, external string, opts options, columns ...string) *object.Mapping {
	m := &object.Mapping{Name: "m", Type: kind, External: strings.Split(external, "."), Options: opts}
	for _, c := range columns {
		name, declared, _ := strings.Cut(c, " ")
		m.Columns = append(m.Columns, object.Field{Column: column.Column{Name: name, Type: typeOf(declared)}, External: name})
	}
	return m
}

func typeOf(declared string) column.Type {
	if elem, ok := strings.CutSuffix(declared, "[]"); ok {
		return column.Type{Kind: column.List, Elem: new(typeOf(elem))}
	}
	t := column.Type{Kind: column.Decimal}
	if _, err := fmt.Sscanf(declared, "DECIMAL(%d,%d)", &t.Width, &t.Scale); err != nil {
		t.Kind = column.Kind(declared)
	}
	return t
}

// An opened is a table whose rows are written as JSON, with a space between them.
type opened struct {
	Table
	t testing.TB
	m *object.Mapping
}

// open infers the columns of a mapping that has none.
func open(t testing.TB, h *Hub, m *object.Mapping, c *object.Connection) opened {
	t.Helper()
	table, err := h.Open(deadline(t), m, c)
	check(t, err)
	t.Cleanup(table.Close)
	if m.Columns == nil {
		m.Columns, err = table.Infer(deadline(t))
		check(t, err)
	}
	return opened{table, t, m}
}

func (o opened) declared() string {
	var columns []column.Column
	for _, f := range o.m.Columns {
		columns = append(columns, f.Column)
	}
	return strings.ReplaceAll(column.Declare(columns), `"`, "")
}

func (o opened) all() (columns []int) {
	for i := range o.m.Columns {
		columns = append(columns, i)
	}
	return columns
}

func (o opened) pages() Pages { return o.Read(deadline(o.t), Request{Columns: o.all()}) }

func (o opened) want(rows string) {
	o.t.Helper()
	got, err := show(o.pages())
	check(o.t, err)
	wantEqual(o.t, got, rows)
}

func (o opened) wantError(parts ...string) error {
	o.t.Helper()
	_, err := show(o.pages())
	wantError(o.t, err, parts...)
	return err
}

func (o opened) count() (n int) {
	o.t.Helper()
	check(o.t, source.EachRow(o.pages(), len(o.m.Columns), func([]codec.Raw) error { n++; return nil }))
	return n
}

func (o opened) write(overwrite bool, rows ...string) (int64, error) {
	return o.Write(deadline(o.t), o.all(), func(yield func([]byte, error) bool) {
		for _, row := range rows {
			if !yield(codec.FromJSON[codec.Raw]([]byte(row))) {
				return
			}
		}
	}, overwrite)
}

func (o opened) mustWrite(overwrite bool, rows ...string) {
	o.t.Helper()
	written, err := o.write(overwrite, rows...)
	check(o.t, err)
	wantEqual(o.t, written, int64(len(rows)))
}

func show(pages Pages) (string, error) {
	var text []byte
	for page, err := range pages {
		for err == nil && len(page) > 0 {
			text, page, err = codec.AppendJSON(append(text, ' '), page)
		}
		if err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(string(text)), nil
}

func repeat(n int, format string) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf(format, i+1)
	}
	return all
}

func rate(b *testing.B, name string, rows int, run func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			run()
		}
		b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
	})
}

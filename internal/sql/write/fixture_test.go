package write_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/sql/write"
)

// A fixture is the table t, in memory and on a DuckDB, with a hook for rivals and faults.
type fixture struct {
	*testing.T
	db      *duck.DB
	info    cacheop.Info
	records map[string]map[string]cacheop.State // by content and entry
	clock   uint64

	selects, calls int
	commits        []cacheop.Request

	// beforeCommit sees each request that writes. Its failure, if any, is the answer.
	beforeCommit func(n int) *cacheop.Failure
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const columns = "(id INTEGER PRIMARY KEY, n INTEGER NOT NULL DEFAULT 7, s VARCHAR)"

// newFixture infers the columns if body is empty.
func newFixture(t *testing.T, body string, partitions int) *fixture {
	f := &fixture{T: t, db: must(duck.Open(duck.Config{})), records: map[string]map[string]cacheop.State{"c": {}, cacheop.Receipts: {}}}
	t.Cleanup(f.db.Close)
	f.info = cacheop.Info{Name: "t", Content: "c", Namespace: cacheop.Namespace{Name: "default", Partitions: partitions}}
	if f.info.Key = []string{"id"}; body != "" {
		declared := must(f.db.Declare(t.Context(), body))
		f.info.Key, f.info.Table.Columns = declared.Key, declared.Columns
	}
	return f
}

func (f *fixture) Call(_ context.Context, call *cacheop.Call) (reply cacheop.Reply, _ error) {
	f.calls++
	for _, request := range call.Requests {
		reply.Responses = append(reply.Responses, f.serve(&request))
	}
	return reply, nil
}

func (f *fixture) serve(request *cacheop.Request) cacheop.Response {
	if hook := f.beforeCommit; request.Writes() {
		if f.commits = append(f.commits, *request); hook != nil {
			f.beforeCommit = nil // the hook may write
			failure := hook(len(f.commits))
			if f.beforeCommit = hook; failure != nil {
				return cacheop.Response{Failure: failure}
			}
		}
	}
	d := cacheop.Draft{Position: f.clock, Now: time.Now().UnixMilli(), Read: func(content, entry string) cacheop.State { return f.records[content][entry] }}
	response := d.Run(request, []cacheop.Target{{Content: request.Caches[0].Content}})
	for _, c := range d.Changes {
		if f.clock, f.records[c.Content][c.Key] = c.Generation, c.State; c.Value == nil {
			delete(f.records[c.Content], c.Key)
		}
	}
	return response
}

// interfere has a rival run a statement just before the nth request from now that writes.
func (f *fixture) interfere(nth int, text string) {
	nth += len(f.commits)
	f.beforeCommit = func(n int) *cacheop.Failure {
		if n == nth {
			f.exec(text)
		}
		return nil
	}
}

func (f *fixture) stored() []cacheop.State { return slices.Collect(maps.Values(f.records["c"])) }

func (f *fixture) schema() *table.Schema {
	var shape table.Shape
	for _, record := range f.stored() {
		shape.Add(&f.info, &record)
	}
	return table.New(&f.info, &shape)
}

// feed returns a source with the records' rows, in which no column is hidden.
func (f *fixture) feed(s *table.Schema, records []cacheop.State) string {
	var all []int
	var columns []column.Column
	for col, c := range s.Columns {
		all, columns = append(all, col), append(columns, c.Column.Column)
	}
	var rows []byte
	for _, record := range records {
		rows, _ = s.Reader(all).Append(rows, 0, &record)
	}
	source, release := f.db.Feed(columns, int64(len(records)), duck.Pages(rows))
	f.Cleanup(release)
	return source
}

func (f *fixture) selector(s *table.Schema, args duck.Args) write.Selector {
	return func(ctx context.Context, text string, given []cacheop.State, each func([]column.Column, []byte) error) error {
		f.selects++
		text = strings.NewReplacer(`"default"."t"`, f.feed(s, f.stored()), column.Quote(write.Given), f.feed(s, given)).Replace(text)
		conn := must(f.db.Conn())
		defer conn.Release()
		return conn.Query(ctx, text, args, each)
	}
}

// run returns how many records a statement wrote, and what it returned.
func (f *fixture) run(text string, values ...any) (changed int64, returned string, err error) {
	s, args := f.schema(), map[string]codec.Raw{}
	for i, name := range statement.Parameters(text) {
		args[name] = must(codec.Marshal(values[i]))
	}
	var rows lines
	cfg := write.Config{Target: s, Args: args, Caches: f, Select: f.selector(s, args)}
	changed, err = write.Run(f.Context(), must(statement.Parse(text)).(*statement.Change), cfg, rows.add)
	return changed, rows.String(), err
}

func (f *fixture) exec(text string, values ...any) int64 {
	f.Helper()
	changed, _, err := f.run(text, values...)
	if err != nil {
		f.Fatalf("%s: %v", text, err)
	}
	return changed
}

func (f *fixture) query(text string) string {
	var rows lines
	if err := f.selector(f.schema(), nil)(f.Context(), strings.ReplaceAll(text, "FROM t", `FROM "default"."t"`), nil, rows.add); err != nil {
		f.Fatal(err)
	}
	return rows.String()
}

// String returns the records as JSON.
func (f *fixture) String() string {
	var all lines
	for _, record := range f.stored() {
		_ = all.add(nil, record.Value)
	}
	return all.String()
}

func (f *fixture) want(got, want any) {
	f.Helper()
	if got != want {
		f.Errorf("got %v, want %v", got, want)
	}
}

func (f *fixture) wantFailure(err error, code cacheop.Code, part string) {
	f.Helper()
	if err == nil || cacheop.AsFailure(err, cacheop.Invalid).Code != code || !strings.Contains(err.Error(), part) {
		f.Errorf("got %#v, want code %d and %q", err, code, part)
	}
}

// lines are rows as JSON, in no order.
type lines []string

func (l *lines) add(_ []column.Column, rows []byte) (err error) {
	for len(rows) > 0 && err == nil {
		var line []byte
		line, rows, err = codec.AppendJSON(nil, rows)
		*l = append(*l, string(line))
	}
	return err
}

func (l lines) String() string { return strings.Join(slices.Sorted(slices.Values(l)), " ") }

package jobs

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/natstest"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task/tasktest"
)

// A world is a real store, caches in memory, and statements that a test spells as words:
// "insert" or "sink"; "stream" to read the stream instead of the source; "table" to write to that.
type world struct {
	*testing.T
	ctx     context.Context
	connect func() *nats.Conn
	caches  cacheop.Backend
	target  *table.Schema
	stream  *fakeStream
	table   *fakeTable
	source  []pair

	query func(pair) (pair, error) // by default, a row is what it was given
}

// A pair is a row of the columns id and n.
type pair [2]int64

var errBadRow = errors.New("the row is bad")

func newWorld(t *testing.T) *world {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	w := &world{T: t, ctx: ctx, connect: natstest.Start(t), caches: tasktest.NewCaches().Backend, table: &fakeTable{}}
	w.stream = &fakeStream{identity: "first", grown: make(chan struct{})}
	w.query = func(p pair) (pair, error) {
		if p[1] < 0 {
			return p, errBadRow
		}
		return p, nil
	}
	w.admin(cacheop.Admin{Verb: cacheop.CreateNamespace, Namespace: cacheop.Namespace{Name: "default", Partitions: 4}})
	w.admin(cacheop.Admin{Verb: cacheop.CreateCache, Name: "t", Config: cacheop.Config{Key: []string{"id"}}})
	info, err := cacheop.Open(ctx, w.caches, "t")
	w.check(err)
	for _, name := range []string{"id", "n"} {
		info.Table.Columns = append(info.Table.Columns, cacheop.Column{Column: column.Column{Name: name, Type: column.Type{Kind: column.BigInt}}})
	}
	w.target = table.New(info, nil)
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) admin(command cacheop.Admin) {
	_, err := w.caches.Call(w.ctx, &cacheop.Call{Admin: &command})
	w.check(err)
}

func (w *world) compile(_ context.Context, statement string) (*Pipeline, error) {
	p := &Pipeline{Cache: w.target, Columns: []int{0, 1}, Overwrite: strings.Contains(statement, "sink"), Close: func() {}}
	if strings.Contains(statement, "stream") {
		p.Stream = w.stream
	}
	if strings.Contains(statement, "table") {
		p.Cache, p.Table = nil, w.table
	}
	p.Rows = func(_ context.Context, given []byte, take func([]byte) error) error {
		rows := w.source
		if p.Stream != nil {
			rows = decodePairs(given)
		}
		for _, row := range rows {
			row, err := w.query(row)
			if err == nil {
				err = take(row.encode())
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return p, nil
}

func (p pair) encode() []byte {
	data, _ := codec.Marshal(p[:]) // it always encodes
	return data
}

func decodePairs(page []byte) (pairs []pair) {
	rows, _ := codec.Collect(codec.Rows[[]int64](func(yield func([]byte, error) bool) { yield(page, nil) })) // encode made them
	for _, row := range rows {
		pairs = append(pairs, pair(row))
	}
	return pairs
}

// A node is a keeper whose transactions a test can intercept.
type node struct {
	*Keeper
	world     *world
	leave     func() // the roster, as a node that freezes seems to
	draining  atomic.Bool
	intercept atomic.Pointer[func(pass func()) *cacheop.Failure]
}

func (w *world) node(name string) *node {
	nc, log := w.connect(), slog.New(slog.DiscardHandler)
	s, err := store.Open(nc, 1)
	w.check(errors.Join(err, s.Ensure(w.ctx)))
	b := bus.New(nc, log)
	w.Cleanup(b.Close)
	roster, err := cluster.Follow(b)
	w.check(err)
	w.Cleanup(roster.Close)
	_ = roster.Fill(w.ctx) // the first node has nobody to ask
	n, self := &node{world: w}, cluster.Member{Node: job.Node{Name: name}, ID: ident.New()}
	n.leave, err = roster.Join(self, func() cluster.Condition { return cluster.Condition{Draining: n.draining.Load()} })
	w.check(err)
	w.Cleanup(n.leave)
	n.Keeper, err = New(Config{Self: self, Bus: b, Roster: roster, Store: s, Caches: n, Compile: w.compile, Log: log})
	w.check(err)
	w.Cleanup(n.Close)
	n.Start()
	return n
}

func (n *node) onTransaction(f func(pass func()) *cacheop.Failure) { n.intercept.Store(&f) }

// Call lets a transaction that has been passed on arrive whatever has become of its sender.
func (n *node) Call(ctx context.Context, call *cacheop.Call) (reply cacheop.Reply, err error) {
	pass := func() { reply, err = n.world.caches.Call(ctx, call) }
	if f := n.intercept.Load(); f == nil || len(call.Requests) != 1 || call.Requests[0].Receipt == nil {
		pass()
	} else if failure := (*f)(pass); failure != nil {
		return reply, failure
	}
	return reply, err
}

func (n *node) create(name, statement string, options ...string) {
	n.world.Helper()
	n.world.check(n.Create(n.world.ctx, name, statement, optionsOf(options...)))
}

func optionsOf(pairs ...string) map[string]string {
	options := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		options[pairs[i]] = pairs[i+1]
	}
	return options
}

func (n *node) await(name string, condition func(Job) bool) (found Job) {
	n.world.Helper()
	err := testbed.Await(n.world.ctx, "job "+name, func() bool {
		all, _ := n.Jobs(n.world.ctx) // an error leaves none
		for _, j := range all {
			if j.Name == name {
				found = j
				return condition(j)
			}
		}
		return false
	})
	if err != nil {
		n.world.Fatalf("%v; it is %+v", err, found)
	}
	return found
}

func stopped(j Job) bool { return j.State != store.SQLRunning }

func reached(position uint64) func(Job) bool {
	return func(j Job) bool { return j.Position >= position || stopped(j) }
}

func (w *world) wantJob(j Job, want string, causes ...string) {
	w.Helper()
	if got := fmt.Sprintf("%s at %d, %d rows, %d rejected", j.State, j.Position, j.Rows, j.Rejected); got != want || (j.Error == "") != (len(causes) == 0) {
		w.Fatalf("the job is %s (%s); want %s %q", got, j.Error, want, causes)
	}
	w.wantError(errors.New(j.Error), causes...)
}

func (w *world) wantError(err error, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			w.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

// do runs an operation on the record with a key.
func (w *world) do(cache string, key any, op cacheop.Op) cacheop.Result {
	w.Helper()
	info, err := cacheop.Open(w.ctx, w.caches, cache)
	w.check(err)
	address, err := info.Address(key)
	w.check(err)
	op.Entry = address.Entry
	request := cacheop.Request{Caches: []cacheop.Ref{info.Ref()}, Partition: address.Partition, Ops: []cacheop.Op{op}}
	reply, err := w.caches.Call(w.ctx, &cacheop.Call{Requests: []cacheop.Request{request}})
	w.check(err)
	return reply.Responses[0].Results[0]
}

func (w *world) put(p pair) {
	value, err := codec.Marshal(map[string]int64{"id": p[0], "n": p[1]})
	w.check(err)
	w.do("t", p[0], cacheop.Op{Kind: cacheop.Put, Value: value})
}

// records returns the value of n for each of the ids from 0 that the target has.
func (w *world) records(ids int64) map[int64]int64 {
	all := map[int64]int64{}
	for id := range ids {
		if found := w.do("t", id, cacheop.Op{Kind: cacheop.Get}); found.Existed {
			record, err := codec.Unmarshal[map[string]int64](found.Value)
			w.check(err)
			all[id] = record["n"]
		}
	}
	return all
}

func (w *world) wantRecords(want string) {
	w.Helper()
	if got := fmt.Sprint(w.records(100)); got != "map["+want+"]" {
		w.Fatalf("the target has %s, want %s", got, want)
	}
}

func pairs(from, to, n int64) (all []pair) {
	for id := from; id < to; id++ {
		all = append(all, pair{id, n})
	}
	return all
}

type fakeStream struct {
	connector.Table
	mu       sync.Mutex
	identity string
	messages []connector.Message
	grown    chan struct{}
}

// undecodable stands for a message that has no row.
var undecodable = pair{-1, -1}

func (s *fakeStream) publish(rows ...pair) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, row := range rows {
		m := connector.Message{Position: uint64(len(s.messages) + 1), Row: row.encode(), Subject: "s", Data: fmt.Append(nil, row)}
		if row == undecodable {
			m.Row, m.Err = nil, errors.New("not JSON")
		}
		s.messages = append(s.messages, m)
	}
	close(s.grown)
	s.grown = make(chan struct{})
}

func (s *fakeStream) remake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.identity = ident.New()
}

func (s *fakeStream) Identity(context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.identity, nil
}

// Follow gives all that there is at once, so that a test decides what a batch is.
func (s *fakeStream) Follow(ctx context.Context, after uint64, _ int) iter.Seq2[[]connector.Message, error] {
	return func(yield func([]connector.Message, error) bool) {
		for ctx.Err() == nil {
			s.mu.Lock()
			fresh, grown := s.messages[after:len(s.messages):len(s.messages)], s.grown
			s.mu.Unlock()
			if after += uint64(len(fresh)); len(fresh) > 0 && !yield(fresh, nil) {
				return
			}
			select {
			case <-grown:
			case <-ctx.Done():
			}
		}
	}
}

// A fakeTable refuses a write with the value 13. Past its first two rows, it cannot say that it has.
type fakeTable struct {
	connector.Table
	mu       sync.Mutex
	rows     []pair
	failures []error // of the next writes
}

func (t *fakeTable) Write(_ context.Context, _ []int, pages connector.Pages, _ bool) (int64, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.failures) > 0 {
		failure := t.failures[0]
		t.failures = t.failures[1:]
		return 0, failure
	}
	var rows []pair
	for page, err := range pages {
		if err != nil {
			return 0, err
		}
		rows = append(rows, decodePairs(page)...)
	}
	if at := slices.IndexFunc(rows, func(row pair) bool { return row[1] == 13 }); at >= 2 {
		return 0, unknown
	} else if at >= 0 {
		return 0, errors.New("a check constraint is violated")
	}
	t.rows = append(t.rows, rows...)
	return int64(len(rows)), nil
}

func (w *world) wantTable(want string) {
	w.Helper()
	w.table.mu.Lock()
	defer w.table.mu.Unlock()
	if got := fmt.Sprint(w.table.rows); got != want {
		w.Fatalf("the table has %s, want %s", got, want)
	}
}

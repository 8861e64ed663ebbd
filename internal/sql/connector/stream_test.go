package connector

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/natstest"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/store"
)

// A broker is a hub on a NATS server, with the stream s of the subjects s.>.
type broker struct {
	testing.TB
	hub    *Hub
	js     jetstream.JetStream
	stream jetstream.Stream
}

func startBroker(t testing.TB) broker {
	nc := natstest.Start(t)()
	js, err := jetstream.New(nc)
	check(t, err)
	s, err := store.Open(nc, 1)
	check(t, err)
	b := broker{TB: t, hub: newHub(t, Config{NATS: nc, Store: s}), js: js}
	b.stream = b.create(jetstream.StreamConfig{Name: "s", Subjects: []string{"s.>"}})
	return b
}

func (b broker) create(config jetstream.StreamConfig) jetstream.Stream {
	stream, err := b.js.CreateStream(deadline(b), config)
	check(b, err)
	return stream
}

func (b broker) publish(subject string, bodies ...string) {
	for _, body := range bodies {
		_, err := b.js.Publish(deadline(b), subject, []byte(body))
		check(b, err)
	}
}

func (b broker) open(opts options, columns ...string) opened {
	b.Helper()
	return open(b, b.hub, mapping(object.Stream, "s", opts, columns...), nil)
}

// follow returns a function that gives the next batch, with each message as POSITION:ROW or POSITION:ERROR.
func (o opened) follow(after uint64, most int) func() (string, error) {
	next, stop := iter.Pull2(o.Table.(Stream).Follow(deadline(o.t), after, most))
	o.t.Cleanup(stop)
	return func() (string, error) {
		batch, err, _ := next()
		var shown []string
		for _, m := range batch {
			row, err := show(func(yield func([]byte, error) bool) { yield(m.Row, m.Err) })
			if err != nil {
				row = err.Error()
			}
			shown = append(shown, fmt.Sprint(m.Position, ":", row))
		}
		return strings.Join(shown, " "), err
	}
}

func wantBatch(t *testing.T, next func() (string, error), want string) {
	t.Helper()
	got, err := next()
	check(t, err)
	wantEqual(t, got, want)
}

func TestStreamsAreRead(t *testing.T) {
	b := startBroker(t)
	b.open(nil, "n BIGINT").want("")
	b.publish("s.a", `{"n":1,"name":"x"}`, `{"n":2.5}`)
	b.publish("s.b", "oops")
	table := b.open(options{"subject": "s.a"})
	wantEqual(t, table.declared(), "n DOUBLE, name VARCHAR")
	table.want(`[1,"x"] [2.5,null]`)
	b.open(options{"subject": "s.c.*"}, "n BIGINT").want("")
	b.open(nil, "_sequence BIGINT", "_subject VARCHAR").want(`[1,"s.a"] [2,"s.a"] [3,"s.b"]`)
	wantEqual(t, b.open(nil, "_time TIMESTAMPTZ").count(), 3)
	_ = b.open(nil).wantError("stream s: message 3: not valid JSON")
	_ = b.open(options{"subject": "other"}, "n BIGINT").wantError("not among the stream's")

	check(t, b.stream.DeleteMsg(deadline(t), 3))
	b.open(nil).want(`[1,"x"] [2.5,null]`)
	await(t, "the end of the consumers", func() bool {
		info, err := b.stream.Info(deadline(t))
		return err == nil && info.State.Consumers == 0
	})
}

func TestStreamsAreWritten(t *testing.T) {
	b := startBroker(t)
	for _, format := range []string{"json", "msgpack"} {
		table := b.open(options{"subject": "s." + format + ".*", "format": format}, "_subject VARCHAR", "doc JSON", "pay DECIMAL(4,2)")
		row := `["s.` + format + `.x","{\"a\":1}",1.50]`
		table.mustWrite(false, row)
		for subject, want := range map[string]string{`"s.other"`: "does not match", `"grid.x"`: "not among", `"s.>"`: "wildcards", "null": "wildcards"} {
			_, err := table.write(false, row, "["+subject+",null,null]")
			wantError(t, err, want)
		}
		table.want(row)
	}
	msg, err := b.stream.GetMsg(deadline(t), 1)
	check(t, err)
	wantEqual(t, string(msg.Data), `{"doc":{"a":1},"pay":1.50}`)

	_, err = b.open(options{"subject": "s.a"}, "_sequence BIGINT").write(false, "[1]")
	wantError(t, err, "set by the stream")
	b.create(jetstream.StreamConfig{Name: "small", Subjects: []string{"small"}, MaxMsgs: 1, Discard: jetstream.DiscardNew})
	_, err = open(t, b.hub, mapping(object.Stream, "small", nil, "n BIGINT"), nil).write(false, "[1]", "[2]")
	wantError(t, err, "at least 1 of the rows")
	wantEqual(t, errors.Is(err, &cacheop.Failure{Code: cacheop.Unknown}), true)

	b.hub.config.Store.Room = func() error { return errors.New("the disk is full") }
	_, err = b.open(options{"subject": "s.a"}, "n BIGINT").write(false, "[1]")
	wantError(t, err, "the disk is full")
}

func TestGridsOwnStreamsAreRefused(t *testing.T) {
	b := startBroker(t)
	for _, name := range []string{"KV_GRID", "OBJ_GRID_PLUGINS", "GRID_BLOBS_0"} {
		_, err := b.hub.Open(deadline(t), mapping(object.Stream, name, nil), nil)
		wantError(t, err, "Grid's own")
	}
	for _, subject := range []string{"grid.x", "$KV.x", "_INBOX.>", ">", "*.to.>"} {
		_, err := b.hub.Open(deadline(t), mapping(object.Stream, "n", options{"create": "true", "subject": subject}), nil)
		wantError(t, err, "overlaps those of Grid")
	}
	b.create(jetstream.StreamConfig{Name: "queue", Retention: jetstream.InterestPolicy})
	_ = open(t, b.hub, mapping(object.Stream, "queue", nil, "n BIGINT"), nil).wantError("would remove its messages")
}

func TestFollowing(t *testing.T) {
	b := startBroker(t)
	b.publish("s.a", `{"n":1}`, `{"n":2}`, `{"n":"x"}`)
	b.publish("s.b", "{}")
	b.publish("s.a", `{"n":5}`)
	next := b.open(options{"subject": "s.a"}, "n BIGINT").follow(1, 2)
	wantBatch(t, next, `2:[2] 3:column "n": "x" does not fit BIGINT`)
	wantBatch(t, next, "5:[5]")
	b.publish("s.a", `{"n":6}`)
	wantBatch(t, next, "6:[6]")
}

func TestFollowingFailsRatherThanSkips(t *testing.T) {
	t.Parallel()
	b := startBroker(t)
	table := b.open(nil, "n BIGINT")
	b.publish("s.a", repeat(3, `{"n":%d}`)...)
	check(t, b.stream.Purge(deadline(t), jetstream.WithPurgeSequence(3)))
	_, err := table.follow(1, 9)()
	wantError(t, err, "messages 2 to 2 were discarded")
	_, err = table.follow(4, 9)()
	wantError(t, err, "ends at message 3")
	wantBatch(t, table.follow(2, 9), "3:[3]")

	overtaken, replaced := table.follow(0, 9), table.follow(0, 9)
	wantBatch(t, overtaken, "3:[3]")
	wantBatch(t, replaced, "3:[3]")
	for name := range b.stream.ConsumerNames(deadline(t)).Name() {
		check(t, b.stream.DeleteConsumer(deadline(t), name))
	}
	b.publish("s.a", "{}", "{}")
	check(t, b.stream.Purge(deadline(t), jetstream.WithPurgeKeep(1)))
	_, err = overtaken()
	wantError(t, err, "messages 4 to 4 were discarded")

	before, err := table.Table.(Stream).Identity(deadline(t))
	check(t, err)
	check(t, b.js.DeleteStream(deadline(t), "s"))
	again := b.open(options{"create": "true", "subject": "s.a"}, "n BIGINT")
	again.mustWrite(false, repeat(9, "[%d]")...)
	after, err := table.Table.(Stream).Identity(deadline(t))
	check(t, err)
	wantEqual(t, before == after, false)
	_, err = replaced()
	wantError(t, err, "deleted and made again")
}

func TestAnIdleCursorOutrunsOtherSubjects(t *testing.T) {
	t.Parallel()
	b := startBroker(t)
	b.publish("s.a", `{"n":1}`)
	b.publish("s.b", "{}", "{}")
	asked, err := b.js.Conn().SubscribeSync("$JS.API.STREAM.MSG.GET.s")
	check(t, err)
	next := b.open(options{"subject": "s.a"}, "n BIGINT").follow(0, 9)
	wantBatch(t, next, "1:[1]")
	var wg sync.WaitGroup
	wg.Go(func() { wantBatch(t, next, "4:[4]") })
	defer wg.Wait()
	for range 2 { // the first round is over once the second asks
		_, err = asked.NextMsgWithContext(deadline(t))
		check(t, err)
	}
	check(t, b.stream.Purge(deadline(t)))
	b.publish("s.a", `{"n":4}`)
}

func BenchmarkStream(b *testing.B) {
	const rows = 300_000
	table := startBroker(b).open(options{"subject": "s.a"}, "id BIGINT", "name VARCHAR", "pay DOUBLE", "ok BOOLEAN", "city VARCHAR")
	table.mustWrite(false, repeat(rows, `[%d,"some name",12.5,true,"Oslo"]`)...)
	rate(b, "follow", rows, func() {
		for batch, err := range table.Table.(Stream).Follow(deadline(b), 0, 4096) {
			if check(b, err); batch[len(batch)-1].Position == rows {
				return
			}
		}
	})
}

package partition

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/view"
)

// An owner is a partition without a bucket: whatever it composes is committed.
type owner struct {
	*testing.T
	p *partition
}

func newOwner(t *testing.T) owner {
	p := &partition{service: &Service{Config: Config{Dir: t.TempDir()}}, tables: map[string]*view.Table{}}
	t.Cleanup(p.reset)
	return owner{t, p}
}

// send serves a copy of a request at some time after it was first sent. Each is served by a new
// owner, which has only what was committed.
func (o owner) send(r cacheop.Request, after time.Duration, resent bool) cacheop.Response {
	o.Helper()
	d, a := o.p.draft(), &answers{}
	if resent {
		r.FirstSent = d.Now
	}
	d.Now += after.Milliseconds()
	response := a.serve(d, &request{Request: &r, partition: o.p, targets: []cacheop.Target{{Content: "c"}}})
	if a.close(d); len(d.Changes) > 0 {
		if err := o.p.apply(d.Changes); err != nil {
			o.Fatal(err)
		}
	}
	return response
}

func (o owner) wantRecord(want string) {
	o.Helper()
	if got, _ := codec.Unmarshal[string](o.p.read("c", "k").Value); got != want {
		o.Errorf("the record is %q, want %q", got, want)
	}
}

func put(ticket uint64, text string) cacheop.Request {
	value, _ := codec.Marshal(text)
	return cacheop.Request{Ticket: ticket, Ops: []cacheop.Op{{Kind: cacheop.Put, Entry: "k", Value: value}}}
}

func TestAWriteThatLandedIsAnsweredAgain(t *testing.T) {
	o := newOwner(t)
	first := o.send(put(1, "old"), 0, false)
	o.send(put(2, "new"), 0, false)
	for range 2 {
		if again := o.send(put(1, "old"), time.Second, true); !reflect.DeepEqual(again, first) {
			t.Errorf("got %+v, want %+v", again, first)
		}
	}
	o.wantRecord("new")
}

func TestALateFirstCopyDoesNothing(t *testing.T) {
	transaction := put(1, "old")
	transaction.Receipt = &cacheop.Receipt{ID: "t", Value: codec.Raw{1}, TTL: time.Minute}
	for _, r := range []cacheop.Request{put(1, "old"), transaction} {
		o := newOwner(t)
		o.send(r, time.Second, true)
		o.wantRecord("old")
		o.send(put(2, "new"), 0, false)
		o.send(r, time.Hour, false)
		o.wantRecord("new")
	}
}

func TestARefusedTransactionStaysRefused(t *testing.T) {
	o, create := newOwner(t), put(1, "late")
	create.Ops[0].Need, create.Receipt = cacheop.Absent, &cacheop.Receipt{ID: "t", Value: codec.Raw{1}, TTL: time.Minute}
	o.send(put(2, "there"), 0, false)
	if failure := o.send(create, time.Second, true).Failure; failure == nil || failure.Code != cacheop.Exists {
		t.Fatal("got", failure)
	}
	o.send(cacheop.Request{Ops: []cacheop.Op{{Kind: cacheop.Delete, Entry: "k"}}}, 0, false)
	o.send(create, time.Hour, false)
	o.wantRecord("")
}

func TestAWriteIsNotRunOnceItsAnswerMayBeGone(t *testing.T) {
	o := newOwner(t)
	if o.send(put(1, "old"), resendLife+time.Second, true).Failure == nil {
		t.Error("it was not refused")
	}
	o.wantRecord("")
}

func TestAnAnswerTooLargeToKeepIsNotMadeUp(t *testing.T) {
	o, large := newOwner(t), put(1, strings.Repeat("x", maxAnswerBytes))
	large.Ops = append(large.Ops, cacheop.Op{Kind: cacheop.Get, Entry: "k"})
	o.send(large, 0, false)
	o.send(put(2, "new"), 0, false)
	for range 2 {
		if o.send(large, time.Second, true).Failure == nil {
			t.Error("it was answered")
		}
	}
	o.wantRecord("new")
}

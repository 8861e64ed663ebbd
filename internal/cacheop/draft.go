package cacheop

import (
	"slices"
	"time"

	"github.com/grid/grid/internal/codec"
)

// Receipts is the content under which a partition keeps the receipts of transactions.
const Receipts = "receipt"

// A Request is operations on one partition.
type Request struct {
	Caches    []Ref  `json:"caches"` // of one namespace
	Partition int    `json:"partition"`
	Ops       []Op   `json:"ops"`
	Prefer    string `json:"prefer,omitempty"` // for one that only reads

	// Receipt makes the request a transaction: all or nothing, and once however often it is sent.
	Receipt *Receipt `json:"receipt,omitempty"`

	// Bulk means that the request is one of a load's, and worth a ticket even with a single replica.
	Bulk bool `json:"bulk,omitempty"`
	// Ticket is a random number under which the partition keeps the answer for a while, so that the
	// request can be sent again. FirstSent is set from then on, in Unix milliseconds.
	Ticket    uint64 `json:"ticket,omitempty"`
	FirstSent int64  `json:"first_sent,omitempty"`
}

// A Receipt records that a transaction has been committed, and what it gave.
type Receipt struct {
	ID    string        `json:"id"`
	Value codec.Raw     `json:"value,omitempty"` // none: only look for an earlier one, and check the operations
	TTL   time.Duration `json:"ttl"`
}

// Writes reports whether the request must go through the owner's writer.
func (r *Request) Writes() bool {
	for i := range r.Ops {
		if r.Ops[i].Writes() {
			return true
		}
	}
	return r.Receipt != nil
}

// Grows reports whether the request may take space.
func (r *Request) Grows() bool {
	return slices.ContainsFunc(r.Ops, func(op Op) bool { return op.Kind != Delete && op.Writes() })
}

// A Response answers a [Request].
type Response struct {
	Failure *Failure  `json:"failure,omitempty"` // of the whole request
	Results []Result  `json:"results,omitempty"`
	Earlier codec.Raw `json:"earlier,omitempty"` // the value of a transaction that had been committed before
	Local   bool      `json:"local,omitempty"`   // it was served on the asker's node
}

// A Target is what a request's [Ref] stands for at the moment.
type Target struct {
	Content string
	TTL     time.Duration
}

// A Change is a record's next state. It is one message in the partition's bucket.
type Change struct {
	Content string `json:"content"`
	State
}

// A Draft runs requests against a partition's state without changing it, and collects their
// changes. Their responses hold once those are committed, in order, directly after Position.
type Draft struct {
	Position uint64
	Now      int64 // Unix milliseconds
	Read     func(content, entry string) State
	MaxValue int // if set, what the servers take, which may be less than a record's limit

	Changes []Change
	Bytes   int
	latest  map[slot]int // in Changes
}

type slot struct{ content, entry string }

// Run runs a request whose caches resolve to the targets.
func (d *Draft) Run(r *Request, targets []Target) Response {
	if r.Receipt != nil {
		return d.transact(r, targets)
	}
	results := make([]Result, len(r.Ops))
	for i := range r.Ops {
		results[i] = d.run(&r.Ops[i], targets[r.Ops[i].Cache])
	}
	return Response{Results: results}
}

func (d *Draft) transact(r *Request, targets []Target) Response {
	receipts := Target{Content: Receipts}
	if earlier := d.run(&Op{Kind: Get, Entry: r.Receipt.ID}, receipts); earlier.Existed {
		return Response{Earlier: earlier.Value}
	}
	before := len(d.Changes)
	for i := range r.Ops {
		if result := d.run(&r.Ops[i], targets[r.Ops[i].Cache]); result.Failure != nil {
			d.undo(before)
			return Response{Failure: result.Failure}
		}
	}
	if len(d.Changes) > before {
		receipt := &Op{Kind: Put, Entry: r.Receipt.ID, Value: r.Receipt.Value, TTL: r.Receipt.TTL}
		if result := d.run(receipt, receipts); result.Failure != nil {
			d.undo(before)
			return Response{Failure: result.Failure}
		}
	}
	return Response{}
}

// run gives each write a change of its own, even to one record, so that no two share a generation.
func (d *Draft) run(op *Op, target Target) Result {
	next, write, result := op.apply(d.Get(target.Content, op.Entry), d.Now, target.TTL)
	if write && d.MaxValue > 0 && len(next.Value) > d.MaxValue {
		return Result{Failure: Failf(Invalid, "a record of %d bytes is past the %d that the NATS servers' max_payload leaves", len(next.Value), d.MaxValue)}
	}
	if write {
		if next.Key, next.Generation = op.Entry, d.Position+uint64(len(d.Changes))+1; next.Value == nil {
			next.Expires = 0
		}
		d.add(Change{target.Content, next})
	}
	if next.Value != nil {
		result.Generation, result.Expires = next.Generation, next.Expires
	}
	return result
}

// Get returns an entry as the changes so far leave it.
func (d *Draft) Get(content, entry string) State {
	if i, ok := d.latest[slot{content, entry}]; ok {
		return d.Changes[i].State
	}
	return d.Read(content, entry)
}

// Keep adds an entry of Grid's own, which expires after a while.
func (d *Draft) Keep(content, entry string, value []byte, ttl time.Duration) {
	d.add(Change{content, State{Key: entry, Value: value, Generation: d.Position + uint64(len(d.Changes)) + 1, Expires: d.Now + ttl.Milliseconds()}})
}

func (d *Draft) add(c Change) {
	if d.latest == nil {
		d.latest = map[slot]int{}
	}
	d.latest[slot{c.Content, c.Key}] = len(d.Changes)
	d.Changes, d.Bytes = append(d.Changes, c), d.Bytes+len(c.Value)
}

func (d *Draft) undo(keep int) {
	kept := d.Changes[:keep]
	d.Changes, d.Bytes = d.Changes[:0], 0
	clear(d.latest)
	for _, c := range kept {
		d.add(c)
	}
}

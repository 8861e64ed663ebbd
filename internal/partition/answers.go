package partition

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/view"
)

const (
	// answersContent holds pages of answers under "page.N", and single answers under their tickets.
	answersContent = "answer"
	pageGroup      = "page"

	// A write may be sent again for resendLife. Its page outlives that by what clocks may differ.
	resendLife = time.Minute
	pageLife   = 2 * time.Minute
	// singleLife is how long a write's first copy may be held up, as in a node that is frozen.
	singleLife = 7 * 24 * time.Hour

	answerPageBytes = 1 << 10
	maxAnswerBytes  = 256 << 10

	ticketSize = 8
)

// answers lets a write whose answer was lost be sent again, to any owner, and take effect once.
//
// Each batch commits its answers with it. They share a page, which is searched only for a write that
// says it has been sent before. That write's answer is then kept singly, where every write looks, in
// case its first copy is still on the way. A transaction needs no page, since it has its receipt.
//
// A page is tickets, each followed by its results.
type answers struct {
	entry string // of the page being filled
	page  []byte // what the batch being composed adds to it
}

// serve runs a request, unless it has been run before. It needs the partition's lock for reading.
func (a *answers) serve(d *cacheop.Draft, r *request) cacheop.Response {
	if r.Ticket == 0 {
		return r.run(d)
	}
	single := strconv.FormatUint(r.Ticket, 36)
	if kept := d.Get(answersContent, single).Value; kept != nil {
		return decodeSingle(kept)
	}
	if r.FirstSent != 0 {
		return a.serveAgain(d, r, single)
	}
	before := len(d.Changes)
	response := r.run(d)
	if len(d.Changes) > before && r.Receipt == nil {
		a.page = append(binary.BigEndian.AppendUint64(a.page, r.Ticket), encodeAnswer(response.Results)...)
	}
	return response
}

func (a *answers) serveAgain(d *cacheop.Draft, r *request, single string) (response cacheop.Response) {
	if d.Now-r.FirstSent > resendLife.Milliseconds() {
		return cacheop.Response{Failure: cacheop.Failf(cacheop.Invalid, "it was first sent over a minute ago, by the node's clock")}
	}
	if r.Receipt != nil { // which stands for the answer if the transaction commits
		again, receipt := *r.Request, *r.Receipt
		receipt.TTL, again.Receipt, r.Request = max(receipt.TTL, singleLife), &receipt, &again
	}
	before := len(d.Changes)
	if kept := a.search(r.partition.tables[answersContent], r.Ticket); kept != nil {
		response = decodePaged(kept)
	} else {
		response = r.run(d)
	}
	committed := r.Receipt != nil && len(d.Changes) > before
	if !committed && (response.Failure == nil || response.Failure.Code != cacheop.Unavailable) {
		d.Keep(answersContent, single, encodeAnswer(&response), singleLife)
	}
	return response
}

func (a *answers) search(table *view.Table, ticket uint64) []byte {
	if kept := findAnswer(a.page, ticket); kept != nil || table == nil {
		return kept
	}
	for page := range table.Group(pageGroup) {
		if kept := findAnswer(page.Value, ticket); kept != nil {
			return kept
		}
	}
	return nil
}

func findAnswer(page []byte, ticket uint64) []byte {
	for len(page) > ticketSize {
		rest, err := codec.Skip(page[ticketSize:])
		if err != nil {
			break
		}
		if binary.BigEndian.Uint64(page) == ticket {
			return page[ticketSize : len(page)-len(rest)]
		}
		page = rest
	}
	return nil
}

// full reports whether the batch should take no more requests.
func (a *answers) full() bool { return len(a.page) > maxAnswerBytes }

// close adds the batch's answers to its changes.
func (a *answers) close(d *cacheop.Draft) {
	if len(a.page) == 0 {
		return
	}
	earlier := d.Get(answersContent, a.entry).Value
	if earlier == nil || len(earlier) >= answerPageBytes {
		a.entry, earlier = pageGroup+"."+strconv.FormatUint(d.Position, 36), nil
	}
	d.Keep(answersContent, a.entry, slices.Concat(earlier, a.page), pageLife)
	a.page = a.page[:0]
}

// encodeAnswer gives nil in place of an answer that is too large to keep.
func encodeAnswer[T []cacheop.Result | *cacheop.Response](answer T) []byte {
	data, _ := codec.Marshal(answer) // it always encodes
	if len(data) > maxAnswerBytes {
		return msgp.AppendNil(nil)
	}
	return data
}

var forgotten = cacheop.Response{Failure: cacheop.Failf(cacheop.Invalid, "its answer was lost, and was too large to keep")}

func decodePaged(kept []byte) cacheop.Response {
	if results, _ := codec.Unmarshal[[]cacheop.Result](bytes.Clone(kept)); results != nil {
		return cacheop.Response{Results: results}
	}
	return forgotten
}

func decodeSingle(kept []byte) cacheop.Response {
	if response, _ := codec.Unmarshal[*cacheop.Response](bytes.Clone(kept)); response != nil {
		return *response
	}
	return forgotten
}

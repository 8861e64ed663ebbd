package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/tinylib/msgp/msgp"
	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/store"
)

const (
	stepWrites = limit.Writes - 1 // one is the mark's
	stepBytes  = 1 << 20

	// stepBits is the room that a step's number has for its place among a batch's steps in one partition.
	stepBits = 24

	// markAfterlife is how long a dropped job's write may be held up, as in a node that is frozen.
	markAfterlife = 7 * 24 * time.Hour
	retireTimeout = 5 * time.Second
)

// A write is a record to be stored.
type write struct {
	Partition int       `json:"p"`
	Entry     string    `json:"k"`
	Value     codec.Raw `json:"v"`
	Over      uint64    `json:"o,omitempty"` // the generation of the job's own record, which an insert may replace
}

func (w *write) size() int { return len(w.Entry) + len(w.Value) }

// A lane writes a job's batches to a cache, each once however often and however late it is given.
//
// A partition gets its share of a batch in steps, whose numbers rise. Each is a transaction that also
// sets the job's mark in that partition to its number, on the condition that the mark is as it was
// when it was found to be lower.
type lane struct {
	caches    cacheop.Backend
	cache     *cacheop.Info
	mark      string // its entry among the receipts
	overwrite bool
}

func rowsMark(job store.SQLJob) string    { return "job." + job.ID + ".rows" }
func lettersMark(job store.SQLJob) string { return "job." + job.ID + ".letters" }

// The caches of a lane's requests.
const (
	inCache = iota
	inReceipts
)

func (l lane) request(partition int, ops ...cacheop.Op) cacheop.Request {
	receipts := l.cache.Ref()
	receipts.Content = cacheop.Receipts
	return cacheop.Request{Caches: []cacheop.Ref{inCache: l.cache.Ref(), inReceipts: receipts}, Partition: partition, Ops: ops}
}

func (l lane) call(ctx context.Context, requests ...cacheop.Request) ([]cacheop.Response, error) {
	reply, err := l.caches.Call(ctx, &cacheop.Call{Requests: requests})
	if err != nil {
		return nil, err
	}
	for _, response := range reply.Responses {
		if response.Failure != nil {
			return nil, response.Failure
		}
	}
	return reply.Responses, nil
}

// write needs all earlier batches to be written. The code [cacheop.Exists] means that a key is taken.
func (l lane) write(ctx context.Context, batch uint64, writes []write) error {
	shares := map[int][]write{}
	for _, w := range writes {
		shares[w.Partition] = append(shares[w.Partition], w)
	}
	var g errgroup.Group
	for _, share := range shares {
		g.Go(func() (err error) {
			for number := batch << stepBits; len(share) > 0 && err == nil; number++ {
				n := stepLength(share)
				err, share = l.step(ctx, number, share[:n]), share[n:]
			}
			return err
		})
	}
	return g.Wait()
}

// stepLength is part of the journal's format: whoever writes a batch again must cut it alike.
func stepLength(writes []write) (n int) {
	for bytes := 0; n < min(len(writes), stepWrites) && bytes < stepBytes; n++ {
		bytes += writes[n].size()
	}
	return n
}

func (l lane) step(ctx context.Context, number uint64, writes []write) error {
	partition := writes[0].Partition
	reached, generation, err := l.readMark(ctx, partition)
	if err != nil || reached >= number {
		return err
	}
	_, err = l.call(ctx, l.transaction(number, generation, writes))
	if !cacheop.Has(err, cacheop.Conflict) && !cacheop.Has(err, cacheop.Exists) {
		return err
	}
	if reached, _, err = l.readMark(ctx, partition); err != nil || reached >= number {
		return err
	}
	return l.blame(ctx, writes)
}

func (l lane) transaction(number, markGeneration uint64, writes []write) cacheop.Request {
	ops := make([]cacheop.Op, len(writes), len(writes)+1)
	for i := range writes {
		w := &writes[i]
		if ops[i] = (cacheop.Op{Kind: cacheop.Put, Entry: w.Entry, Value: w.Value}); !l.overwrite {
			ops[i].Below = new(w.Over + 1) // which holds for an absent record too
		}
	}
	// The mark comes last, so its generation is above those of all the job's records.
	mark := cacheop.Op{Cache: inReceipts, Kind: cacheop.Put, Entry: l.mark, Value: msgp.AppendUint64(nil, number), TTL: cacheop.Never, Equal: &markGeneration}
	request := l.request(writes[0].Partition, append(ops, mark)...)
	request.Receipt = &cacheop.Receipt{ID: ident.New(), Value: mark.Value, TTL: time.Second} // only to be atomic
	return request
}

// readMark returns zeros for a partition that the job has not written to.
func (l lane) readMark(ctx context.Context, partition int) (number, generation uint64, err error) {
	responses, err := l.call(ctx, l.request(partition, cacheop.Op{Cache: inReceipts, Kind: cacheop.Get, Entry: l.mark}))
	if err != nil || !responses[0].Results[0].Existed {
		return 0, 0, err
	}
	mark := responses[0].Results[0]
	number, err = codec.Unmarshal[uint64](mark.Value)
	return number, mark.Generation, err
}

// blame names the key for which a step was refused.
func (l lane) blame(ctx context.Context, writes []write) error {
	found, err := l.look(ctx, cacheop.Head, writes)
	if err != nil {
		return err
	}
	for i, w := range writes {
		if found[i].Existed && found[i].Generation != w.Over {
			return fmt.Errorf("%w: another writer added it while the job was writing; delete that record and resume the job", l.errDuplicate(w))
		}
	}
	return cacheop.Failf(cacheop.Unavailable, "another writer changed the job's keys in cache %s", l.cache.Name)
}

// look returns what a Get or a Head finds in the place of each write.
func (l lane) look(ctx context.Context, kind cacheop.Kind, writes []write) ([]cacheop.Result, error) {
	var requests []cacheop.Request
	requestOf := map[int]int{}
	for _, w := range writes {
		at, begun := requestOf[w.Partition]
		if !begun {
			at, requests = len(requests), append(requests, l.request(w.Partition))
			requestOf[w.Partition] = at
		}
		requests[at].Ops = append(requests[at].Ops, cacheop.Op{Kind: kind, Entry: w.Entry})
	}
	responses, err := l.call(ctx, requests...)
	if err != nil {
		return nil, err
	}
	found := make([]cacheop.Result, len(writes))
	for i, w := range writes {
		response := &responses[requestOf[w.Partition]]
		found[i], response.Results = response.Results[0], response.Results[1:]
	}
	return found, nil
}

func (l lane) errDuplicate(w write) error {
	return cacheop.Failf(cacheop.Exists, "duplicate key %.200q in table %s", l.cache.AppendKey(nil, w.Entry).String(), l.cache.Name)
}

// onEachMark does the same to the mark in every partition.
func (l lane) onEachMark(ctx context.Context, op cacheop.Op) ([]cacheop.Response, error) {
	op.Cache, op.Entry = inReceipts, l.mark
	requests := make([]cacheop.Request, l.cache.Partitions())
	for partition := range requests {
		requests[partition] = l.request(partition, op)
	}
	return l.call(ctx, requests...)
}

// retireMarks lets those of a dropped job expire. One that it misses costs a key.
func (k *Keeper) retireMarks(ctx context.Context, job store.SQLJob) {
	ctx, cancel := context.WithTimeout(ctx, retireTimeout)
	defer cancel()
	for mark, name := range map[string]string{rowsMark(job): job.Target, lettersMark(job): job.DeadLetter} {
		if name == "" {
			continue
		}
		if cache, err := cacheop.Open(ctx, k.Caches, name); err == nil {
			_, _ = lane{caches: k.Caches, cache: cache, mark: mark}.onEachMark(ctx, cacheop.Op{Kind: cacheop.Touch, TTL: markAfterlife})
		}
	}
}

package cache

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/limit"
)

// previewed is above any real generation, and marks those that a preview makes up.
const previewed = 1 << 62

// A Tx is one try at a transaction.
//
// It reads each record that it uses once, and previews operations on those copies. The commit sends
// the operations that wrote, behind a check that every record still has the generation read.
type Tx struct {
	backend Backend
	group   cacheop.Address

	mu      sync.Mutex
	caches  []*cacheop.Info // the first is the one that Transact was given
	read    map[txRecord]cacheop.State
	preview cacheop.Draft
	checks  []cacheop.Op
	writes  []cacheop.Op
	over    bool
}

type txRecord struct{ cache, entry string }

func newTx(backend Backend, first *cacheop.Info, group cacheop.Address) *Tx {
	tx := &Tx{backend: backend, group: group, caches: []*cacheop.Info{first}, read: map[txRecord]cacheop.State{}}
	// The preview's clock stays at zero, so that no record expires under it.
	tx.preview = cacheop.Draft{Position: previewed, Read: func(cache, entry string) cacheop.State { return tx.read[txRecord{cache, entry}] }}
	return tx
}

// join lets a cache take part, if it is stored with the first.
func (tx *Tx) join(info *cacheop.Info) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	first := tx.caches[0]
	if tx.index(info.Name) < 0 && info.Namespace.Name == first.Namespace.Name && info.Replicated == first.Replicated {
		tx.caches = append(tx.caches, info)
	}
}

func (tx *Tx) index(name string) int {
	return slices.IndexFunc(tx.caches, func(info *cacheop.Info) bool { return info.Name == name })
}

// Call implements [Backend].
func (tx *Tx) Call(ctx context.Context, call *cacheop.Call) (reply cacheop.Reply, err error) {
	if call.Requests == nil {
		return reply, errors.New("a transaction can use records only by their keys")
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	for i := range call.Requests {
		reply.Responses = append(reply.Responses, tx.serve(ctx, &call.Requests[i]))
	}
	return reply, nil
}

func (tx *Tx) serve(ctx context.Context, r *cacheop.Request) cacheop.Response {
	cache := tx.index(r.Caches[0].Name)
	failure := tx.admit(r, cache)
	if failure == nil {
		failure = tx.fetch(ctx, r, cache)
	}
	if failure != nil {
		return cacheop.Response{Failure: failure}
	}
	response := tx.preview.Run(r, []cacheop.Target{{Content: r.Caches[0].Name}})
	for i, op := range r.Ops {
		result := &response.Results[i]
		if result.Generation > previewed {
			result.Generation, result.Expires = 0, 0
		}
		if result.Failure == nil && op.Writes() {
			op.Cache, op.Need, op.Equal, op.Below = cache, cacheop.Either, nil, nil // the checks stand for them
			tx.writes = append(tx.writes, op)
		}
	}
	return response
}

func (tx *Tx) admit(r *cacheop.Request, cache int) *cacheop.Failure {
	first := tx.caches[0]
	switch {
	case tx.over:
		return cacheop.Failf(cacheop.Invalid, "the transaction is over")
	case cache < 0:
		return cacheop.Failf(cacheop.Invalid, "a transaction on cache %s takes only caches of its namespace that are partitioned or replicated as it is", first.Name)
	}
	for i := range r.Ops {
		if !first.Replicated && (r.Partition != tx.group.Partition || !cacheop.InGroup(r.Ops[i].Entry, tx.group.Entry)) {
			return cacheop.Failf(cacheop.Invalid, "it does not have the transaction's affinity key")
		}
	}
	return nil
}

// fetch reads the request's records that the transaction has not read yet.
func (tx *Tx) fetch(ctx context.Context, r *cacheop.Request, cache int) *cacheop.Failure {
	gets := cacheop.Request{Caches: r.Caches, Partition: r.Partition}
	for _, op := range r.Ops {
		if _, have := tx.read[txRecord{r.Caches[0].Name, op.Entry}]; !have {
			gets.Ops = append(gets.Ops, cacheop.Op{Kind: cacheop.Get, Entry: op.Entry})
		}
	}
	if gets.Ops == nil {
		return nil
	}
	response := send(ctx, tx.backend, gets)[0]
	for i, result := range response.Results {
		entry := gets.Ops[i].Entry
		tx.read[txRecord{r.Caches[0].Name, entry}] = cacheop.State{Value: result.Value, Generation: result.Generation, Expires: result.Expires}
		tx.checks = append(tx.checks, cacheop.Op{Cache: cache, Kind: cacheop.Head, Entry: entry, Equal: &result.Generation})
	}
	return response.Failure
}

// commit sends the checks, and the writes too if the receipt has a value.
func (tx *Tx) commit(ctx context.Context, receipt cacheop.Receipt) cacheop.Response {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.over = true
	r := cacheop.Request{Partition: tx.group.Partition, Ops: tx.checks, Receipt: &receipt}
	for _, cache := range tx.caches {
		r.Caches = append(r.Caches, cache.Ref())
	}
	if receipt.Value != nil {
		r.Ops = append(r.Ops, tx.writes...)
		if len(tx.writes) > limit.Writes || tx.preview.Bytes > limit.Transaction {
			return cacheop.Response{Failure: cacheop.Failf(cacheop.Invalid,
				"a transaction may make %d writes, of %d MiB in all", limit.Writes, limit.Transaction>>20)}
		}
	}
	return send(ctx, tx.backend, r)[0]
}

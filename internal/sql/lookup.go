package sql

import (
	"context"
	"fmt"
	"slices"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/mirror"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/sql/table"
)

// lookUp returns the records of a scan that is given them, or that names their keys.
func (s *selection) lookUp(ctx context.Context, scan *plan.Scan, partitions []int) (records []mirror.Record, err error) {
	t := s.tables[scan.Table]
	if scan.Given {
		for _, record := range s.given {
			address, _ := t.Cache.Address(t.Cache.AppendKey(nil, record.Key)) // it came from a key
			records = append(records, mirror.Record{State: record, Partition: address.Partition})
		}
		return records, nil
	}
	keys, ok := scan.Keys(t.Schema, s.args)
	if !ok {
		return nil, errNoKeys
	}
	if len(keys) == 1 && len(s.tables) == 1 && len(s.plan.Exchanges) == 0 && !s.query.Writes && !s.query.Anchored {
		s.anchor = anchorOf(&t.Cache, keys[0], s.query.Args)
	}
	return s.get(ctx, scan.Table, keys, partitions)
}

// anchorOf looks for the argument that is a key's affinity key. Chance may mislead it, which only costs time.
func anchorOf(cache *cacheop.Info, key affinity.Key, args []cacheop.Arg) *cacheop.Anchor {
	group, err := cache.Group(key)
	for i := 0; i < len(args) && err == nil && !cache.Replicated; i++ {
		if part, ok := args[i].Key(); ok {
			if given, err := cache.Group(part); err == nil && given == group {
				return &cacheop.Anchor{Cache: cache.Ref(), Arg: i}
			}
		}
	}
	return nil
}

// get returns those records of a table that have one of some keys.
func (s *selection) get(ctx context.Context, table int, keys []affinity.Key, partitions []int) (records []mirror.Record, err error) {
	t := s.tables[table]
	requests := s.gets(t, keys, partitions)
	if len(requests) == 0 {
		return nil, nil
	}
	reply, err := s.Router.Call(ctx, &cacheop.Call{Requests: requests})
	for i, response := range reply.Responses {
		if response.Failure != nil {
			return nil, response.Failure
		}
		for j, result := range response.Results {
			record := cacheop.State{Key: requests[i].Ops[j].Entry, Value: result.Value, Generation: result.Generation, Expires: result.Expires}
			switch {
			case result.Failure != nil:
				return nil, result.Failure
			case result.Existed && s.recent && !t.Covers(&record):
				return nil, errOldShape
			case result.Existed:
				records = append(records, mirror.Record{State: record, Partition: requests[i].Partition})
			}
		}
	}
	return records, err
}

// gets returns a request for each partition that has some of the keys.
func (s *selection) gets(t *schema, keys []affinity.Key, partitions []int) (requests []cacheop.Request) {
	prefer := s.query.Prefer
	if t.Cache.Replicated {
		prefer = ""
	}
	for _, key := range keys {
		address, err := t.Cache.Address(key)
		if err != nil || !slices.Contains(partitions, address.Partition) { // no record has a key that is too long
			continue
		}
		at := slices.IndexFunc(requests, func(r cacheop.Request) bool { return r.Partition == address.Partition })
		if at < 0 {
			at, requests = len(requests), append(requests, cacheop.Request{Caches: []cacheop.Ref{t.Cache.Ref()}, Partition: address.Partition, Prefer: prefer})
		}
		requests[at].Ops = append(requests[at].Ops, cacheop.Op{Kind: cacheop.Get, Entry: address.Entry})
	}
	return requests
}

// maxJoinKeys is about where gathering a table gets cheaper than fetching its records one by one.
const maxJoinKeys = 100_000

// joinKeys returns, each once, the keys that some rows have. A cell that is no key's part matches no record.
func joinKeys(schema *table.Schema, join *plan.Join, from *spool) (keys []affinity.Key, _ error) {
	seen, p := map[string]bool{}, picker{from: from}
	for page, err := range from.all() {
		if err == nil {
			err = p.eachRow(page, func(cells [][]byte) {
				key, ok := make(affinity.Key, len(join.Parts)), true
				for i := 0; i < len(key) && ok; i++ {
					key[i], ok = table.KeyText(schema.Columns[join.Parts[i]].Type, cells[join.Columns[i]])
				}
				if id := fmt.Sprintf("%q", []string(key)); ok && !seen[id] {
					keys, seen[id] = append(keys, key), true
				}
			})
		}
		if err != nil {
			return nil, err
		} else if len(keys) > maxJoinKeys {
			return nil, errNoKeys
		}
	}
	return keys, nil
}

package write

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/statement"
)

// lookUp returns, by entry, the records that are now where writes would go. The kind is Get or Head.
func (r *run) lookUp(ctx context.Context, kind cacheop.Kind, writes []write) (map[string]cacheop.State, error) {
	found := map[string]cacheop.State{}
	for _, round := range rounds(writes) {
		requests := make([]cacheop.Request, len(round))
		for i, b := range round {
			requests[i] = r.request(b, func(w *write) cacheop.Op { return cacheop.Op{Kind: kind, Entry: w.Entry} })
		}
		reply, err := r.Caches.Call(ctx, &cacheop.Call{Requests: requests})
		if err != nil {
			return nil, err
		}
		for i, response := range reply.Responses {
			if err := collect(found, round[i], response); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func collect(found map[string]cacheop.State, b batch, response cacheop.Response) error {
	if response.Failure != nil {
		return response.Failure
	}
	for i, result := range response.Results {
		if result.Failure != nil {
			return result.Failure
		}
		if entry := b[i].Entry; result.Existed {
			found[entry] = cacheop.State{Key: entry, Value: result.Value, Generation: result.Generation, Expires: result.Expires}
		}
	}
	return nil
}

// needsVacancyCheck is false where the evaluation has looked already, or a lone commit will.
func (r *run) needsVacancyCheck() bool {
	return r.change.Verb == statement.Merge || (r.onlyInserts() && len(r.pending) > 1)
}

// checkVacant looks for records in the way of the pending inserts. One that a MERGE could not have
// seen is no duplicate until the next evaluation, which can, also wants its key.
func (r *run) checkVacant(ctx context.Context) error {
	inserts := slices.DeleteFunc(slices.Clone(r.pending), func(w write) bool { return w.verb != statement.Insert })
	found, err := r.lookUp(ctx, cacheop.Head, inserts)
	if err != nil || len(found) == 0 {
		return err
	}
	for _, w := range inserts {
		if now, ok := found[w.Entry]; ok && (r.onlyInserts() || r.taken[w.Entry].Generation == now.Generation) {
			return r.duplicate(w.Entry)
		}
	}
	r.taken = found
	return errOvertaken
}

func (r *run) duplicate(entry string) error {
	cache := &r.Target.Cache
	return cacheop.Failf(cacheop.Exists, "duplicate key %s in table %s: a record has it already", keyOf(cache, entry), cache.Name)
}

// keyOf returns an entry's key, for a message.
func keyOf(cache *cacheop.Info, entry string) string {
	var parts []string
	for _, part := range cache.AppendKey(nil, entry) {
		parts = append(parts, fmt.Sprintf("%.80q", part))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

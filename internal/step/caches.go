package step

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/seal"
)

const (
	// How long the receipt of a job's transaction is kept, and so how long the job may be tried for.
	runReceipts  = 7 * 24 * time.Hour
	callReceipts = 10 * time.Minute

	// openedFor is how long a process remembers a cache that a job has opened.
	openedFor = time.Second
)

// An Item is an [Attempt.At] with a name that is the same in every attempt, whichever job gets it.
type Item interface{ Identity() string }

// Caches is the backend that jobs get. A handle may outlive the job that opened it, so each call
// finds its job in its context.
type Caches struct {
	Seals *seal.Board // of previews

	opened sync.Map // name → opened
}

type opened struct {
	reply cacheop.Reply
	at    time.Time
}

// Call implements [cacheop.Backend].
func (c *Caches) Call(ctx context.Context, call *cacheop.Call) (cacheop.Reply, error) {
	opening := call.Admin != nil && call.Admin.Verb == cacheop.OpenCache
	if opening {
		if known, ok := c.opened.Load(call.Admin.Name); ok && time.Since(known.(opened).at) < openedFor {
			return known.(opened).reply, nil
		}
	}
	a, err := attemptIn(ctx)
	if err != nil {
		return cacheop.Reply{}, err
	}
	if preview := a.scope.Preview; preview != nil && c.Seals.Holds(preview.Seal) {
		if reply, ok := preview.Answer(a.scope.Work.Near, call); ok {
			return reply, nil
		}
	}
	answer, err := a.Ask(ctx, protocol.Question{Cache: call})
	switch {
	case err != nil:
		return cacheop.Reply{}, err
	case answer.Cache.Failure != nil:
		return cacheop.Reply{}, answer.Cache.Failure
	case opening:
		c.opened.Store(call.Admin.Name, opened{*answer.Cache, time.Now()})
	case call.Admin != nil || missesACache(answer.Cache):
		c.opened.Clear()
	}
	a.countRead(answer.Cache)
	return *answer.Cache, nil
}

func missesACache(reply *cacheop.Reply) bool {
	return len(reply.Responses) > 0 && reply.Responses[0].Failure != nil && reply.Responses[0].Failure.Code == cacheop.NoCache
}

func attemptIn(ctx context.Context) (*Attempt, error) {
	if a := AttemptOf(ctx); a != nil {
		return a, nil
	}
	return nil, cacheop.Failf(cacheop.Invalid, "a cache that a job has opened needs a job's context")
}

func (a *Attempt) countRead(reply *cacheop.Reply) {
	count := func(bytes int64, local bool) {
		if bytes == 0 || a.scope.Work.Run == "" {
			return
		}
		if a.Count(protocol.BytesRead, bytes); local {
			a.Count(protocol.BytesReadLocally, bytes)
		}
	}
	if count(int64(len(reply.Page.Data)), reply.Local); reply.Snapshot != nil {
		count(reply.Snapshot.Size, true)
	}
	for _, response := range reply.Responses {
		for _, result := range response.Results {
			count(int64(len(result.Value)), response.Local)
		}
	}
}

// Receipt implements [cacheop.Repeater]. A transaction is known by its run or call, by the job or
// else the record or key being worked on, by its affinity key, and by how many came before it there.
func (c *Caches) Receipt(ctx context.Context, group string) (id string, ttl time.Duration, err error) {
	a, err := attemptIn(ctx)
	if err != nil {
		return "", 0, err
	}
	work, ttl := a.scope.Work.Run, runReceipts
	if work == "" {
		work, ttl = a.scope.Work.Call, callReceipts
	}
	if a.job.Attempt > 1 && time.Since(ident.Time(work)) > ttl {
		return "", 0, Permanent(fmt.Errorf("after %v it is no longer known which transactions an earlier attempt has committed", ttl))
	}
	unit := a.wholeJob()
	if item, ok := a.At.(Item); ok {
		unit = fmt.Sprint(a.step, " ", item.Identity())
	} else if a.preparing {
		unit = "setup"
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.begunIn(unit)[group]++
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %q %s %d", work, unit, group, a.transactions[group]))), ttl, nil
}

func (a *Attempt) wholeJob() string { return fmt.Sprint(a.step, " job ", a.job.Index) }

// begunIn returns the counts of a unit's transactions, by affinity key. It needs the lock.
func (a *Attempt) begunIn(unit string) map[string]int {
	if a.unit != unit {
		a.unit, a.transactions = unit, map[string]int{}
	}
	return a.transactions
}

// Occurrence counts a thing that the job begins, and returns its number among those of that name.
// Like those of transactions, the numbers go on from a checkpoint.
func (a *Attempt) Occurrence(name string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	begun := a.begunIn(a.wholeJob())
	begun[name]++
	return begun[name]
}

package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/bench/results"
)

const (
	manyCallers = 64

	unlimited = math.MaxInt32
	forever   = time.Hour
)

// A keyOrder gives the key of each call.
type keyOrder struct{ first, stride, count int }

func (o keyOrder) key(call int) int { return (o.first + call) * o.stride % o.count }

// scattered visits all keys below count, again and again.
func scattered(count int) keyOrder { return keyOrder{stride: 15_485_863, count: count} } // a prime

func ascending(first int) keyOrder { return keyOrder{first, 1, unlimited} }

// A tally sums up calls. Each gives a digest of what it has read, and that goes into the checksum
// with a weight of its key's own, so that an answer for another key shows.
type tally struct {
	calls    int
	checksum int64
	median   time.Duration // if there was one caller
}

func (t tally) String() string { return fmt.Sprintf("%d %d %d", t.calls, t.checksum, t.median) }

func weighted(key int, digest int64) int64 { return int64(2*key+1) * digest }

// hashText is Java's String.hashCode, for ASCII.
func hashText(text string) int64 {
	var hash int32
	for i := range len(text) {
		hash = 31*hash + int32(text[i])
	}
	return int64(hash)
}

// makeCalls calls until the request's count or span is reached, as Callers.java does for the peers.
func makeCalls(r request, call func(key int) (digest int64, err error)) (tally, error) {
	var g errgroup.Group
	var taken, checksum atomic.Int64
	var times []time.Duration
	began := time.Now()
	for range r.callers {
		g.Go(func() error {
			var sum int64
			defer func() { checksum.Add(sum) }()
			for now := time.Since(began); ; {
				i, before := int(taken.Add(1)-1), now
				if i >= r.count {
					return nil
				}
				key := r.keys.key(i)
				digest, err := call(key)
				sum, now = sum+weighted(key, digest), time.Since(began)
				if r.callers == 1 {
					times = append(times, now-before)
				}
				if err != nil || now >= r.span {
					return err
				}
			}
		})
	}
	err := g.Wait()
	t := tally{calls: min(int(taken.Load()), r.count), checksum: checksum.Load()}
	if slices.Sort(times); len(times) > 0 {
		t.median = times[len(times)/2]
	}
	return t, err
}

// A call is a kind of request to one key.
type call struct {
	op     op
	text   string
	digest func(key int) int64 // of a read's right answer
	proof  *call               // the read that shows a write
}

// call makes calls and checks them. Writes are read back afterwards, untimed.
func (t *trial) call(ctx context.Context, c call, r request) (made tally, took time.Duration, err error) {
	r.op, r.text = c.op, c.text
	reply, err := t.do(ctx, r)
	if err == nil {
		_, err = fmt.Sscan(reply.answer, &made.calls, &made.checksum, &made.median)
	}
	if err != nil {
		return made, 0, err
	}
	if c.proof != nil {
		return made, reply.took, t.verify(ctx, *c.proof, r.keys, made.calls)
	}
	var want int64
	for i := range made.calls {
		want += weighted(r.keys.key(i), c.digest(r.keys.key(i)))
	}
	if made.checksum != want {
		return made, 0, fmt.Errorf("%w among %d calls of %s", errWrong, made.calls, c.op)
	}
	return made, reply.took, nil
}

// verify makes a number of calls for the sake of their answers or effects.
func (t *trial) verify(ctx context.Context, c call, keys keyOrder, count int) error {
	made, _, err := t.call(ctx, c, request{callers: manyCallers, keys: keys, count: count, span: forever})
	return expect(made.calls, count, err)
}

func latencyRow(name string, target float64) results.Row {
	return results.Row{Name: name + ", one caller", Unit: "µs", Lower: true, Target: target}
}

func rateRow(name string, target float64) results.Row {
	return results.Row{Name: name + ", 64 callers", Unit: "k/s", Target: target}
}

// measureCalls takes a latencyRow or a rateRow. Each round goes on with the keys where the last has stopped.
func (t *trial) measureCalls(ctx context.Context, row results.Row, c call, keys keyOrder) error {
	callers := manyCallers
	if row.Lower {
		callers = 1
	}
	return t.measure(ctx, row, c.op, func(way string) (float64, error) {
		made, took, err := t.call(ctx, c, request{way: way, callers: callers, keys: keys, count: unlimited, span: t.span})
		if keys.first += made.calls; row.Lower {
			return made.median.Seconds() * 1e6, err
		}
		return float64(made.calls) / 1e3 / took.Seconds(), err
	})
}

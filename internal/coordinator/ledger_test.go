package coordinator

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
)

func TestLedgerFeedsAndJournalsWhatHasSpilled(t *testing.T) {
	const jobs = 200
	value := func(job int) codec.Raw { return bytes.Repeat([]byte{byte(job)}, 1+job*job*2) } // 5 MB in all
	arrival := rand.New(rand.NewPCG(1, 2)).Perm(jobs)
	l := newLedger(t.TempDir())
	defer l.close()
	l.list(protocol.JobList{Args: make([]codec.Raw, jobs)}, nil)

	var ordered, unordered, journalled []codec.Raw
	for i, job := range arrival {
		if err := l.add(protocol.Result{Index: job, Value: value(job)}); err != nil {
			t.Fatal(err)
		}
		if i%90 == 0 || i == jobs-1 {
			ordered, unordered = drain(t, l, ordered, false), drain(t, l, unordered, true)
		}
	}
	for entry, ok, _ := l.unsaved(); ok; entry, ok, _ = l.unsaved() {
		for _, result := range entry.Results {
			journalled = append(journalled, result.Value)
		}
		l.markSaved(entry)
	}

	if l.spool.spilled == 0 || slices.Min([]int{len(ordered), len(unordered), len(journalled)}) != jobs {
		t.Fatalf("%d bytes spilled; %d, %d and %d results", l.spool.spilled, len(ordered), len(unordered), len(journalled))
	}
	for i, job := range arrival {
		if !bytes.Equal(ordered[i], value(i)) || !bytes.Equal(unordered[i], value(job)) || !bytes.Equal(journalled[i], value(job)) {
			t.Fatalf("result %d is wrong", i)
		}
	}
}

func drain(t *testing.T, l *ledger, results []codec.Raw, unordered bool) []codec.Raw {
	for {
		answer, wait, err := l.ready(len(results), unordered)
		if err != nil {
			t.Fatal(err)
		}
		if results = append(results, answer.Results...); wait != nil || answer.Last {
			return results
		}
	}
}

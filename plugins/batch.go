package plugins

import (
	"sync"
	"time"

	"github.com/grid/grid/internal/protocol"
)

// maxResultBytes ends a batch early, so that many large results do not pile up in one report.
const maxResultBytes = 512 << 10

// A batchRun is a batch being run. When its slice is over it reports the results so far and gives
// back the jobs not begun, so one slow job holds up neither.
type batchRun struct {
	batch  *protocol.Batch
	report func(*protocol.Report)
	began  time.Time

	mu      sync.Mutex
	results []protocol.Result
	bytes   int
	running int  // position in the batch
	last    bool // the running job is the last to run
	ended   bool
}

// runBatch runs jobs until the batch or its slice ends, or do says not to go on.
func runBatch(b *protocol.Batch, report func(*protocol.Report), do func(protocol.Job) (protocol.Result, bool)) {
	r := &batchRun{batch: b, report: report, began: time.Now(), results: make([]protocol.Result, 0, len(b.Jobs))}
	timer := time.AfterFunc(protocol.Slice, r.overrun)
	defer timer.Stop()

	returned := false
	defer func() {
		if !returned {
			panic("a job called runtime.Goexit")
		}
	}()
	for _, j := range b.Jobs {
		if !r.record(do(j)) {
			break
		}
	}
	returned = true
}

// record takes the running job's result, and reports whether to run the next.
func (r *batchRun) record(result protocol.Result, goOn bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.results = append(r.results, result)
	r.bytes += len(result.Value)
	r.running++
	r.ended = !goOn || r.last || r.running == len(r.batch.Jobs) || r.bytes > maxResultBytes
	if r.ended {
		r.flush(protocol.Report{Phase: protocol.Finished})
	}
	return !r.ended
}

func (r *batchRun) overrun() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.last = true
		r.flush(protocol.Report{Phase: protocol.Overran, Running: r.batch.Jobs[r.running].Index})
	}
}

func (r *batchRun) flush(report protocol.Report) {
	report.Batch, report.Results, report.Elapsed = r.batch.ID, r.results, time.Since(r.began)
	r.report(&report)
	r.results = r.results[:0]
}

package client

import (
	"context"
	"fmt"
	"iter"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/job"
)

// run is what [Run] and [RowRun] have in common.
type run struct {
	conn *remote.Conn
	id   string
}

// ID returns the id under which gridctl and other clients find the run.
func (r run) ID() string { return r.id }

// Status returns the run's state, progress and counters.
func (r run) Status(ctx context.Context) (job.Run, error) {
	status, err := r.conn.Status(ctx, r.id, false)
	return status.Run, err
}

// Cancel stops the run and waits until it is over. It does nothing to a run that is over already.
func (r run) Cancel(ctx context.Context) error {
	_, err := r.conn.Cancel(ctx, r.id)
	return err
}

// Rejects waits for the run, then yields the records that [MaxBadRecords] let it pass over.
// An error is the last thing yielded.
func (r run) Rejects(ctx context.Context) iter.Seq2[job.Reject, error] {
	return decoded[job.Reject](ctx, r, func(outcome protocol.Outcome) iter.Seq2[[]byte, error] {
		return r.conn.Store.Blocks(ctx, outcome.Rejects.Spans)
	})
}

func (r run) outcome(ctx context.Context) (protocol.Outcome, error) {
	final, err := r.conn.Wait(ctx, r.id, nil)
	if err != nil {
		return protocol.Outcome{}, err
	}
	return r.conn.Outcome(ctx, final)
}

// A Run is an execution of a [Task]. It goes on whatever becomes of the client.
type Run[Out any] struct{ run }

// Submit starts a run. When it returns, the run is stored durably.
func Submit[In, Out any](ctx context.Context, p *Plugin, task Task[In, Out], arg In, opts ...RunOption) (*Run[Out], error) {
	r, err := p.submit(ctx, remote.Submission{Task: task.Name()}, append([]RunOption{Arg(arg)}, opts...))
	if err != nil {
		return nil, err
	}
	return &Run[Out]{r}, nil
}

// Attach returns the run with the given id, as submitted by any client.
func Attach[In, Out any](c *Client, _ Task[In, Out], id string) *Run[Out] {
	return &Run[Out]{run{c.conn, id}}
}

// Wait returns the task's value. The context's end stops the waiting, not the run.
func (r *Run[Out]) Wait(ctx context.Context) (value Out, err error) {
	for value, err := range rows[Out](ctx, r.run) {
		return value, err
	}
	return value, fmt.Errorf("run %s gave no value", r.id)
}

// A RowRun is an execution of a [RowTask]. It goes on whatever becomes of the client.
type RowRun[Row any] struct{ run }

// SubmitRows starts a run over some input, which a flow may do without. When it returns, the run is stored durably.
func SubmitRows[Row any](ctx context.Context, p *Plugin, task RowTask[Row], in Input, opts ...RunOption) (*RowRun[Row], error) {
	r, err := p.submit(ctx, remote.Submission{Task: task.Name(), Input: in.remote()}, opts)
	if err != nil {
		return nil, err
	}
	return &RowRun[Row]{r}, nil
}

// AttachRows returns the run with the given id, as submitted by any client.
func AttachRows[Row any](c *Client, _ RowTask[Row], id string) *RowRun[Row] {
	return &RowRun[Row]{run{c.conn, id}}
}

// Wait waits until the run is over. The context's end stops the waiting, not the run.
func (r *RowRun[Row]) Wait(ctx context.Context) error {
	_, err := r.outcome(ctx)
	return err
}

// Rows waits for the run, then yields its rows in order. An error is the last thing yielded.
func (r *RowRun[Row]) Rows(ctx context.Context) iter.Seq2[Row, error] { return rows[Row](ctx, r.run) }

// Discard frees the rows of a run that is over, ahead of the time for which runs are kept.
// A dataset that the run wrote stays.
func (r *RowRun[Row]) Discard(ctx context.Context) error { return r.conn.Discard(ctx, r.id) }

func (p *Plugin) submit(ctx context.Context, s remote.Submission, opts []RunOption) (run, error) {
	s.Plugin, s.Policy.Retries = p.plugin, protocol.DefaultRetries
	for _, opt := range opts {
		if err := opt.applyRun(&s); err != nil {
			return run{}, err
		}
	}
	id, err := p.conn.Submit(ctx, s)
	return run{p.conn, id}, err
}

func rows[Row any](ctx context.Context, r run) iter.Seq2[Row, error] {
	return decoded[Row](ctx, r, func(outcome protocol.Outcome) iter.Seq2[[]byte, error] { return r.conn.Rows(ctx, outcome) })
}

// decoded waits for a run, and yields the values in some blocks of its outcome.
func decoded[T any](ctx context.Context, r run, blocks func(protocol.Outcome) iter.Seq2[[]byte, error]) iter.Seq2[T, error] {
	return codec.Rows[T](func(yield func([]byte, error) bool) {
		if outcome, err := r.outcome(ctx); err != nil {
			yield(nil, err)
		} else {
			blocks(outcome)(yield)
		}
	})
}

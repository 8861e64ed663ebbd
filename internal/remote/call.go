package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// A Target is a function to call, and how.
type Target struct {
	Plugin protocol.Plugin
	Task   string
	Kind   protocol.Kind // that it must be
	Policy protocol.Policy
}

func (t *Target) nodes() cluster.Filter {
	return cluster.Filter{Platform: t.Plugin.Binary.Platform, Labels: t.Policy.Labels}
}

// Nodes returns the live nodes that may run the target.
func (c *Conn) Nodes(t *Target) ([]job.Node, error) {
	members, err := c.roster.Eligible(t.nodes())
	return cluster.Nodes(members), err
}

// Call runs jobs straight from this client, with no record and no journal, and hands over the
// result of each exactly once.
func (c *Conn) Call(ctx context.Context, t *Target, jobs protocol.JobList, accept func(job int, result codec.Raw) error) error {
	if err := c.checkCall(ctx, t, jobs); err != nil {
		return err
	}
	work := protocol.Work{Call: ident.New(), Lane: protocol.LaneCall, Binary: t.Plugin.Binary, Task: t.Task, JobTimeout: t.Policy.JobTimeout, Env: t.Policy.Env}
	for i, p := range jobs.Placements {
		var err error
		if jobs.Placements[i], work.Near, err = c.Router.Aim(ctx, p, t.Policy.Prefer); err != nil {
			return err
		}
	}
	return c.dispatcher.RunStage(ctx, dispatch.Plan{Work: work, Nodes: t.nodes(), Retries: t.Policy.Retries}, dispatch.Stage{
		Name:   "call",
		Step:   protocol.StepJob,
		Jobs:   jobs,
		Accept: func(_ string, r protocol.Result) error { return accept(r.Index, r.Value) },
	})
}

func wrongKind(task protocol.TaskInfo) error {
	switch task.Kind {
	case protocol.KindRecord:
		return fmt.Errorf("task %q is a record function; use client.Invoke or gridctl cache invoke", task.Name)
	case protocol.KindFunc:
		return fmt.Errorf("task %q is a task.Func; call or submit it", task.Name)
	}
	return fmt.Errorf("task %q is not a task.Func; submit it instead", task.Name)
}

func (c *Conn) checkCall(ctx context.Context, t *Target, jobs protocol.JobList) error {
	task, err := t.Plugin.Task(t.Task)
	if err != nil {
		return err
	}
	if err := t.Policy.Validate(); err != nil {
		return err
	}
	if task.Kind != t.Kind {
		return wrongKind(task)
	}
	for _, arg := range jobs.Args {
		if len(arg) > limit.Value {
			return ErrArgTooLarge
		}
	}
	// With no node at all, the scheduler waits a while for one.
	if members := c.Members(); len(members) > 0 && !slices.ContainsFunc(members, t.nodes().Allows) {
		_, err := c.roster.Eligible(t.nodes())
		return cmp.Or(err, c.noteUse(ctx, t.Plugin))
	}
	return c.noteUse(ctx, t.Plugin)
}

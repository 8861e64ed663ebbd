package coordinator

import (
	"context"

	"github.com/grid/grid/internal/protocol"
)

// keepRecipe stores the jobs of a run that has not succeeded, for gridctl run replay.
func (r *run) keepRecipe(ctx context.Context) {
	recipe := protocol.Recipe{Work: r.spec.Work(protocol.LaneJob), Kind: r.spec.Task.Kind}
	recipe.Work.Env = nil
	switch book := &r.shuffle; {
	case book.reads != nil:
		recipe.Jobs, recipe.Ranges = book.reads.Args, book.ranges
		if outputs, err := book.outputs(); err == nil {
			recipe.Paired = paired(outputs)
		}
	case r.ledger.listed():
		jobs, _ := r.ledger.state()
		recipe.Jobs = jobs.Args
	default:
		return
	}
	if err := r.claim.KeepRecipe(ctx, recipe); err != nil && ctx.Err() == nil {
		r.Log.Warn("could not keep a run's jobs for a replay", "run", r.spec.ID, "err", err)
	}
}

package probe

import (
	"context"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// Say logs a text, and gives a counter of that name a value that no float64 has.
var Say = task.Func("say", func(ctx context.Context, text string) (string, error) {
	job.Logger(ctx).Info(text)
	job.Count(ctx, text, 1<<53+1)
	return text, nil
})

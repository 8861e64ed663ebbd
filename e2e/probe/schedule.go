package probe

import (
	"context"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// When gives its argument, the scheduled time, and the same time half a year before.
var When = task.Func("when", func(ctx context.Context, text string) ([]string, error) {
	at, ok := job.Scheduled(ctx)
	if !ok {
		return []string{text}, nil
	}
	return []string{text, at.Format(time.RFC3339), at.AddDate(0, -6, 0).Format(time.RFC3339)}, nil
})

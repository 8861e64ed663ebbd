// Package wait sleeps under a context.
package wait

import (
	"context"
	"time"
)

// For returns nil after a while, or the cause of the context's end if that comes first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

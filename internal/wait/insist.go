package wait

import (
	"context"
	"sync"
	"time"
)

// Insist returns the first answer to a question that may be lost on its way, or only slow. It asks
// again after each pause, without giving up on the earlier tries.
func Insist[T any](ctx context.Context, pause func() time.Duration, ask func(context.Context) (T, error)) (answer T, err error) {
	var wg sync.WaitGroup
	var first sync.Once
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for more := true; more; more = For(ctx, pause()) == nil {
		wg.Go(func() {
			value, failure := ask(ctx)
			first.Do(func() { answer, err = value, failure })
			cancel()
		})
	}
	wg.Wait()
	return answer, err
}

package jobs

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/grid/grid/internal/sql/connector"
)

func TestAnInboxFullOfSingleMessagesStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		in, stopped := newInbox(), make(chan struct{})
		go func() {
			defer close(stopped)
			in.fill(ctx, func(yield func([]connector.Message, error) bool) {
				for more := true; more; {
					more = yield([]connector.Message{{}}, nil)
				}
			})
		}()
		synctest.Wait()
		cancel()
		<-stopped
		if !errors.Is(in.err, context.Canceled) {
			t.Errorf("it stopped with %v", in.err)
		}
	})
}

// Package future runs a call in the background.
package future

import "context"

// A Future is a call that is under way. It ends with the context that it was started with.
type Future[T any] struct {
	cancel context.CancelFunc
	done   chan struct{}
	value  T
	err    error
}

// Go starts a call.
func Go[T any](ctx context.Context, do func(context.Context) (T, error)) *Future[T] {
	ctx, cancel := context.WithCancel(ctx)
	f := &Future[T]{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(f.done)
		defer cancel()
		f.value, f.err = do(ctx)
	}()
	return f
}

// Done is closed when the call has ended.
func (f *Future[T]) Done() <-chan struct{} { return f.done }

// Cancel withdraws the call, which then ends with [context.Canceled] unless it had ended before.
func (f *Future[T]) Cancel() { f.cancel() }

// Wait returns the call's result. The context's end stops the waiting, not the call.
func (f *Future[T]) Wait(ctx context.Context) (value T, err error) {
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

package task

import (
	"cmp"
	"context"
	"hash/maphash"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
)

// A RecordTask is a function that reads and changes one record atomically.
type RecordTask[T, Arg, Res any] struct {
	named
	f func(context.Context, *cache.Slot[T], Arg) (Res, error)
}

// RecordFunc declares a function for client.Invoke, which runs it on the record's owner.
// It is a transaction, as for [cache.Update]: f may run again, but takes effect exactly once.
func RecordFunc[T, Arg, Res any](name string, f func(ctx context.Context, record *cache.Slot[T], arg Arg) (Res, error)) RecordTask[T, Arg, Res] {
	return RecordTask[T, Arg, Res]{named{name}, f}
}

// RecordTypes returns zero values, from which package client infers the argument and result.
func (RecordTask[T, Arg, Res]) RecordTypes() (arg Arg, res Res) { return arg, res }

// Invoke runs the function from within a job, in that job's process.
func (t RecordTask[T, Arg, Res]) Invoke(ctx context.Context, cacheName string, key any, arg Arg) (res Res, err error) {
	c, err := cache.Open[T](ctx, cacheName)
	if err != nil {
		return res, err
	}
	return cache.Update(ctx, c, key, func(slot *cache.Slot[T]) (Res, error) { return t.f(ctx, slot, arg) })
}

// Erase implements [Task].
func (t RecordTask[T, Arg, Res]) Erase() step.Task {
	arg, res, turns := formOf[Arg]("argument"), formOf[Res]("result"), newTurns()
	invoke := func(a *step.Attempt, in protocol.Invocation) (out Res, err error) {
		v, err := takeArg(arg, in.Arg)
		if err != nil {
			return out, err
		}
		turn := turns.of(in.Cache + in.Key.String())
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
			return t.Invoke(a, in.Cache, in.Key, v)
		case <-a.Done():
			return out, a.Err()
		}
	}
	return step.Task{
		Info:  protocol.TaskInfo{Name: t.name, Kind: protocol.KindRecord},
		Err:   cmp.Or(formOf[T]("record").err, arg.err, res.err),
		Steps: map[protocol.Step]step.Func{protocol.StepJob: erase(formOf[protocol.Invocation]("invocation"), res, invoke)},
	}
}

// turns makes invocations on one record wait for each other, rather than conflict and run again.
type turns struct {
	seed  maphash.Seed
	locks [256]chan struct{}
}

func newTurns() *turns {
	t := &turns{seed: maphash.MakeSeed()}
	for i := range t.locks {
		t.locks[i] = make(chan struct{}, 1)
	}
	return t
}

func (t *turns) of(record string) chan struct{} { return t.locks[byte(maphash.String(t.seed, record))] }

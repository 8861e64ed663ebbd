package task

import (
	"context"
	"iter"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
)

// A Dataset is the rows of a flow's step, on the cluster. It is a [Source] for later steps, and lasts
// as long as the flow.
type Dataset[Row any] struct{ key string }

func (d Dataset[Row]) names() []string                  { return []string{protocol.FlowPrefix + d.key} }
func (d Dataset[Row]) apply(s *protocol.FlowStep) error { return sources(d.names()).apply(s) }

// All yields the rows in order. An error is the last thing yielded.
func (d Dataset[Row]) All(ctx context.Context) iter.Seq2[Row, error] {
	return codec.Rows[Row](func(yield func([]byte, error) bool) {
		for n := 0; ; n++ {
			data, err := d.block(ctx, n)
			if (len(data) == 0 && err == nil) || !yield(data, err) {
				return
			}
		}
	})
}

func (d Dataset[Row]) block(ctx context.Context, n int) ([]byte, error) {
	a, err := flowOf(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := a.Ask(ctx, protocol.Question{Flow: &protocol.FlowQuestion{Key: d.key, Block: &n}})
	if err != nil {
		return nil, err
	}
	return answer.Flow.Block, nil
}

// Collect returns the rows, which must fit in memory.
func (d Dataset[Row]) Collect(ctx context.Context) ([]Row, error) { return codec.Collect(d.All(ctx)) }

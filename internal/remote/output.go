package remote

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/job"
)

// Outcome returns what a run that is over gave, or its error.
func (c *Conn) Outcome(ctx context.Context, run job.Run) (protocol.Outcome, error) {
	if run.Error != nil {
		return protocol.Outcome{}, run.Error
	}
	outcome, err := c.Store.Outcome(ctx, run.ID)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("the output of run %s went to its submitter and was too large to keep; use --detach or --output dataset:NAME to keep it", run.ID)
	}
	return outcome, err
}

// Rows yields an outcome as blocks of msgpack values, each valid until the next.
func (c *Conn) Rows(ctx context.Context, outcome protocol.Outcome) iter.Seq2[[]byte, error] {
	switch {
	case outcome.Sink.Cache != "":
		return func(yield func([]byte, error) bool) {
			yield(nil, fmt.Errorf("the rows went to cache %s", outcome.Sink.Cache))
		}
	case outcome.Single:
		return func(yield func([]byte, error) bool) { yield(outcome.Value, nil) }
	case len(outcome.Spans) > 0 && outcome.Spans[0].Path == "":
		return c.Store.Blocks(ctx, outcome.Spans)
	}
	return block.Contents(outcome.Spans, func(span block.Span, do func(block.Block, []byte) error) error {
		err := c.eachFileBlock(ctx, span, func(b block.Block, data []byte) error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return do(b, data)
		})
		if err != nil {
			return fmt.Errorf("read the output: %w", err)
		}
		return nil
	})
}

// eachFileBlock reads output that a lone node has kept in a file.
func (c *Conn) eachFileBlock(ctx context.Context, span block.Span, do func(block.Block, []byte) error) error {
	if c.local != "" {
		return span.Each(do)
	}
	return span.EachFrom(nodeFile{ctx, c, span.Path}, do)
}

// A nodeFile reads a file of a lone node through that node.
type nodeFile struct {
	ctx  context.Context
	conn *Conn
	path string
}

func (f nodeFile) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		var piece []byte
		extent := shuffle.Extent{Path: f.path, Offset: offset + int64(n), Size: int64(min(len(p)-n, protocol.MaxRead))}
		piece, err = requestAny(f.ctx, f.conn, protocol.Read, extent)
		n += copy(p[n:], piece)
	}
	return n, err
}

// keptOutput is the size up to which rows stay on the cluster after they have been written out.
const keptOutput = 16 << 20

// Delivered frees large output that has been written out. Otherwise it goes when the run's record does.
func (c *Conn) Delivered(ctx context.Context, id string, outcome protocol.Outcome) {
	if block.Size(outcome.Spans) > keptOutput {
		_ = c.Discard(ctx, id)
	}
}

// Discard drops the rows of a run that is over, unless they went to a sink.
func (c *Conn) Discard(ctx context.Context, id string) error {
	outcome, err := c.Store.Outcome(ctx, id)
	if errors.Is(err, store.ErrNotFound) || (err == nil && outcome.Sink != protocol.Sink{}) {
		return nil
	} else if err == nil {
		_, err = requestAny(ctx, c, protocol.Release, id)
	}
	return err
}

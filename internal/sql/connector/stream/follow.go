package stream

import (
	"context"
	"fmt"
	"iter"

	"github.com/grid/grid/internal/sql/connector/source"
)

// Follow yields, in order and until the context ends, batches of at most so many of the messages
// after a position. It fails if the stream's retention overtakes a position other than 0.
func (t *Table) Follow(ctx context.Context, after uint64, most int) iter.Seq2[[]source.Message, error] {
	return func(yield func([]source.Message, error) bool) {
		if err := t.follow(ctx, after, max(most, 1), yield); err != nil {
			yield(nil, t.blame(err))
		}
	}
}

func (t *Table) follow(ctx context.Context, after uint64, most int, yield func([]source.Message, error) bool) error {
	c, err := t.cursor(ctx, after)
	if err != nil {
		return err
	}
	defer c.detach()
	if last := c.stream.State.LastSeq; after > last {
		return fmt.Errorf("it ends at message %d, so it is not the stream that had message %d", last, after)
	}
	if err := c.checkKept(after); err != nil {
		return err
	}
	decoder := newDecoder(t.format, t.mapping.Columns)
	for placed := after > 0; ; {
		from := c.position
		batch, err := c.next(ctx, most)
		if err == nil && placed {
			err = c.checkGaps(ctx, from, batch)
		}
		if err != nil {
			return err
		}
		if placed = c.position > 0; len(batch) > 0 && !yield(decoder.messages(batch), nil) {
			return nil
		}
	}
}

// checkGaps fails if the cursor, in moving on from a position, may have passed discarded messages.
func (c *cursor) checkGaps(ctx context.Context, from uint64, batch []delivery) error {
	if len(batch) == 0 {
		return c.checkKept(from)
	}
	for _, d := range batch {
		if d.position != from+1 {
			if err := c.refresh(ctx); err != nil {
				return err
			}
			return c.checkKept(from)
		}
		from++
	}
	return nil
}

func (c *cursor) checkKept(after uint64) error {
	if first := c.stream.State.FirstSeq; after > 0 && first > after+1 {
		return fmt.Errorf("messages %d to %d were discarded before they were read; "+
			"have the stream keep messages for longer, and start again from its beginning", after+1, first-1)
	}
	return nil
}

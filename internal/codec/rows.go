package codec

import (
	"bytes"
	"fmt"
	"iter"
)

// Rows yields the values that lie back to back in blocks, which need not outlast their turn.
// An error is the last thing yielded.
func Rows[T any](blocks iter.Seq2[[]byte, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := eachRow(blocks, yield); err != nil {
			var none T
			yield(none, err)
		}
	}
}

func eachRow[T any](blocks iter.Seq2[[]byte, error], yield func(T, error) bool) error {
	c, err := For[T]()
	if err != nil {
		return err
	}
	var row T
	n := 0
	for data, err := range blocks {
		if err != nil {
			return err
		}
		for data = bytes.Clone(data); len(data) > 0; { // rows alias it
			n++
			if data, err = c.Decode(data, &row); err != nil {
				return fmt.Errorf("row %d: %w", n, err)
			}
			if !yield(row, nil) {
				return nil
			}
		}
	}
	return nil
}

// Blocks yields blocks that are in memory, as [Rows] takes them.
func Blocks(blocks ...[]byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, block := range blocks {
			if !yield(block, nil) {
				return
			}
		}
	}
}

// Collect returns all of what [Rows] yields, or its error.
func Collect[T any](rows iter.Seq2[T, error]) (all []T, _ error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

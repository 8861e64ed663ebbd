package output

import (
	"fmt"
	"iter"

	"github.com/grid/grid/internal/codec"
)

// Rows yields blocks of whole msgpack values, back to back. A block is valid only until the
// next one. Rows may be ranged over more than once, and must yield the same values each time.
type Rows = iter.Seq2[[]byte, error]

// Of returns the elements of a slice as rows.
func Of[T any](rows []T) Rows {
	return func(yield func([]byte, error) bool) {
		c, err := codec.For[T]()
		if err != nil {
			yield(nil, err)
			return
		}
		var block []byte
		for i := range rows {
			block, err = c.Append(block[:0], &rows[i])
			if !yield(block, err) || err != nil {
				return
			}
		}
	}
}

// elements replaces a single list by its elements. Nil is how an empty Go slice usually arrives.
func elements(single Rows) Rows {
	return func(yield func([]byte, error) bool) {
		for block, err := range single {
			var t codec.Token
			if rest, bad := t.Read(block); bad == nil && (t.Kind == codec.List || t.Kind == codec.Nil) {
				block = rest
			}
			if !yield(block, err) {
				return
			}
		}
	}
}

// eachRow has read consume the rows one by one from the front of their blocks, and calls done
// after each. It tells the two apart so that only the errors of read blame a row.
func eachRow(rows Rows, read func(src []byte) (rest []byte, err error), done func() error) error {
	number := 0
	for block, err := range rows {
		if err != nil {
			return err
		}
		for len(block) > 0 {
			number++
			if block, err = read(block); err != nil {
				return fmt.Errorf("row %d: %w", number, err)
			}
			if err := done(); err != nil {
				return err
			}
		}
	}
	return nil
}

package sqlclient

import (
	"fmt"
	"iter"
	"reflect"

	"github.com/grid/grid/internal/codec"
)

// Decode yields a result's rows as Ts; an error is the last thing yielded. See cache.Query for what T may be.
func Decode[T any](pages Pages) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := decode(pages, yield); err != nil {
			var none T
			yield(none, err)
		}
	}
}

func decode[T any](pages Pages, yield func(T, error) bool) error {
	c, err := codec.For[T]()
	if err != nil {
		return err
	}
	var shape Shape
	var value T
	number := 0
	for page, err := range pages {
		if err == nil && shape == nil && len(page.Columns) > 0 {
			shape, err = fitRow(page.Columns, reflect.TypeFor[T]())
		}
		if err != nil {
			return err
		}
		rows, err := shape.AppendAll(make([]byte, 0, len(page.Data)), page.Data) // fresh, as values alias it
		if err != nil {
			return err
		}
		for len(rows) > 0 {
			number++
			if rows, err = c.Decode(rows, &value); err != nil {
				return fmt.Errorf("row %d: %w", number, err)
			}
			if !yield(value, nil) {
				return nil
			}
		}
	}
	return nil
}

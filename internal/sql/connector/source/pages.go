package source

import (
	"errors"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

const pageSize = 128 << 10

var errEnough = errors.New("the reader wants no more rows")

// Paginate yields in pages the rows that produce emits. emit copies its row, and produce must return if it fails.
func Paginate(produce func(emit func(row []byte) error) error) Pages {
	return func(yield func([]byte, error) bool) {
		var page []byte
		stopped := false
		err := produce(func(row []byte) error {
			if page = append(page, row...); len(page) < pageSize {
				return nil
			}
			if stopped = !yield(page, nil); stopped {
				return errEnough
			}
			page = make([]byte, 0, pageSize+pageSize/8)
			return nil
		})
		switch {
		case stopped:
		case err != nil:
			yield(nil, err)
		case len(page) > 0:
			yield(page, nil)
		}
	}
}

// EachRow calls do with the cells of each row, which are valid during the call.
func EachRow(rows Pages, width int, do func(cells []codec.Raw) error) error {
	cells := make([]codec.Raw, width)
	for page, err := range rows {
		for err == nil && len(page) > 0 {
			if page, err = column.CutRow(page, cells); err == nil {
				err = do(cells)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

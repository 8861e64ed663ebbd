package column

import (
	"errors"

	"github.com/grid/grid/internal/codec"
)

// ErrRows reports rows that are not as the package says.
var ErrRows = errors.New("the rows are damaged, or do not have a cell for each column")

// CutRow fills cells from the first of some rows, which they alias, and returns the others.
func CutRow(rows []byte, cells []codec.Raw) (rest []byte, err error) {
	var header codec.Token
	if rest, err = header.Read(rows); err != nil || header.Kind != codec.List || header.Len() != len(cells) {
		return nil, ErrRows
	}
	for i := range cells {
		if cells[i], rest, err = codec.Cut(rest); err != nil {
			return nil, ErrRows
		}
	}
	return rest, nil
}

package jobs

import (
	"context"
	"errors"

	"github.com/grid/grid/internal/sql/connector"
)

var errEnoughRows = errors.New("no more rows are wanted")

// Pages yields the rows of a pipeline that reads no stream.
func (p *Pipeline) Pages(ctx context.Context) connector.Pages {
	return func(yield func([]byte, error) bool) {
		err := p.Rows(ctx, nil, func(page []byte) error {
			if !yield(page, nil) {
				return errEnoughRows
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnoughRows) {
			yield(nil, err)
		}
	}
}

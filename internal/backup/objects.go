package backup

import (
	"context"
	"fmt"

	"github.com/grid/grid/internal/sql/object"
)

func (s *saver) saveObjects(ctx context.Context) error {
	objects, err := s.conn.Store.Objects(ctx)
	if err != nil {
		return fmt.Errorf("back up the SQL catalog: %w", err)
	}
	s.index.Objects = *objects
	return nil
}

// takenObjects also fails if the saved objects cannot stand beside those that they leave alone.
func (r *restorer) takenObjects(ctx context.Context) (taken []string, err error) {
	existing, err := r.conn.Store.Objects(ctx)
	if err != nil {
		return nil, err
	}
	if _, taken, err = existing.Merge(&r.index.Objects); err != nil {
		return nil, fmt.Errorf("its SQL catalog does not go with this one: %w", err)
	}
	return taken, nil
}

// publishObjects takes one step, because the objects name each other.
func (r *restorer) publishObjects(ctx context.Context) error {
	if r.index.Objects.Len() == 0 {
		return nil
	}
	return r.catalog.ChangeObjects(ctx, func(existing *object.Catalog) (*object.Catalog, error) {
		merged, _, err := existing.Merge(&r.index.Objects)
		return merged, err
	})
}

package store

import (
	"context"
	"errors"
	"slices"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/object"
)

const (
	sqlCatalogKey = "sql.catalog"

	// changesKept is how many others may overtake a change whose acknowledgement was lost.
	changesKept = 128
)

// A sqlCatalog is the stored form of SQL's objects.
type sqlCatalog struct {
	Objects object.Catalog `json:"objects"`

	// Changes has the ids of the latest, newest last, by which a writer knows that its own was stored.
	// Each also owns the blob of its version, if that needed one.
	Changes []string `json:"changes"`
}

func (s *Store) objects(ctx context.Context) (doc sqlCatalog, revision uint64, err error) {
	if doc, revision, err = get[sqlCatalog](ctx, s, sqlCatalogKey); errors.Is(err, ErrNotFound) {
		return sqlCatalog{}, 0, nil
	}
	return doc, revision, err
}

// Objects returns SQL's mappings, data connections, views and types.
func (s *Store) Objects(ctx context.Context) (*object.Catalog, error) {
	doc, _, err := s.objects(ctx)
	return &doc.Objects, err
}

// ChangeObjects replaces them, once, by what change makes of them, under the next version.
// change may be called again. It must not alter its argument, and returns that to store nothing.
func (s *Store) ChangeObjects(ctx context.Context, change func(*object.Catalog) (*object.Catalog, error)) error {
	for id := ident.New(); ; {
		if err := s.tryChangeObjects(ctx, id, change); !errors.Is(err, errConflict) {
			return err
		}
	}
}

func (s *Store) tryChangeObjects(ctx context.Context, id string, change func(*object.Catalog) (*object.Catalog, error)) error {
	old, revision, err := s.objects(ctx)
	if err != nil || slices.Contains(old.Changes, id) {
		return err
	}
	changed, err := change(&old.Objects)
	if err != nil || changed == &old.Objects {
		return err
	}
	doc := sqlCatalog{*changed, append(old.Changes[max(0, len(old.Changes)+1-changesKept):], id)}
	doc.Objects.Version = old.Objects.Version + 1
	_, err = put(ctx, s, sqlCatalogKey, doc, id, &guard{sqlCatalogKey, revision})
	return err
}

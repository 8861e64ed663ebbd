package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/grid/grid/internal/cacheop"
)

const (
	retiredPrefix = "retired."

	// purgeTimeout is how long a user waits for what is only tidying.
	purgeTimeout = 3 * time.Second
)

// RetiredFor is how long it is remembered that something was retired. A node that is cut off for
// longer keeps its views of that until it restarts.
const RetiredFor = 10 * time.Minute

// A remnant is a cache's content, or a whole namespace, that the catalog no longer refers to. It is
// noted for nodes that were not there to be told, and for Sweep if it could not be removed at once.
type remnant struct {
	Namespace  string    `json:"namespace"` // its id
	Partitions int       `json:"partitions"`
	Content    string    `json:"content,omitempty"`
	Since      time.Time `json:"since"`
	Removed    bool      `json:"removed,omitempty"`
}

func (r *remnant) key() string { return retiredPrefix + cmp.Or(r.Content, r.Namespace) }

// Retire frees the entries of a content that no cache has, or with none the namespace's buckets.
func (s *Store) Retire(ctx context.Context, ns *Namespace, content string) error {
	r := &remnant{Namespace: ns.ID, Partitions: ns.Partitions, Content: content, Since: time.Now().UTC()}
	if _, err := put(ctx, s, r.key(), r, ns.ID, nil); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, purgeTimeout)
	defer cancel()
	_ = s.removeRemnant(ctx, r) // Sweep tries again
	return nil
}

// Retired returns the ids of the contents and namespaces that were retired lately.
func (s *Store) Retired(ctx context.Context) ([]string, error) { return s.names(ctx, retiredPrefix) }

func (s *Store) removeRemnant(ctx context.Context, r *remnant) error {
	ns := &Namespace{ID: r.Namespace, Namespace: cacheop.Namespace{Partitions: r.Partitions}}
	err := s.eachBucket(ctx, ns, func(b *Bucket, ctx context.Context) error {
		if r.Content == "" {
			return b.destroy(ctx)
		}
		return b.purge(ctx, r.Content)
	})
	if r.Removed = err == nil; r.Removed {
		_, err = put(ctx, s, r.key(), r, ns.ID, nil)
	}
	return err
}

func (s *Store) sweepRemnants(ctx context.Context, now time.Time) error {
	remnants, err := getAll[*remnant](ctx, s, retiredPrefix)
	for _, r := range remnants {
		if !r.Removed {
			err = errors.Join(err, s.removeRemnant(ctx, r))
		} else if now.Sub(r.Since) > RetiredFor {
			err = errors.Join(err, s.remove(ctx, r.key()))
		}
	}
	return err
}

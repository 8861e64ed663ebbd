package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/grid/grid/internal/block"
)

const datasetPrefix = "dataset."

// A Dataset is the manifest of stored blocks. Writing it publishes them all at once.
type Dataset struct {
	Name    string       `json:"name"`
	Owner   string       `json:"owner"` // of its blobs
	Created time.Time    `json:"created"`
	Spans   []block.Span `json:"spans"`
}

// Dataset returns a dataset by name.
func (s *Store) Dataset(ctx context.Context, name string) (Dataset, error) {
	key, err := nameKey(datasetPrefix, name)
	if err != nil {
		return Dataset{}, err
	}
	d, _, err := get[Dataset](ctx, s, key)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("dataset %q %w; gridctl dataset list shows the ones there are", name, err)
	}
	return d, err
}

// Datasets returns all datasets by name.
func (s *Store) Datasets(ctx context.Context) ([]Dataset, error) {
	all, err := getAll[Dataset](ctx, s, datasetPrefix)
	slices.SortFunc(all, func(a, b Dataset) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

// PutDataset publishes a dataset, in place of any other of that name.
func (s *Store) PutDataset(ctx context.Context, d Dataset) error { return s.putDataset(ctx, d, nil) }

func (s *Store) putDataset(ctx context.Context, d Dataset, g *guard) error {
	key, err := nameKey(datasetPrefix, d.Name)
	if err != nil {
		return err
	}
	old, _, err := get[Dataset](ctx, s, key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if _, err := put(ctx, s, key, d, d.Owner, g); err != nil {
		return err
	}
	if old.Owner != "" && old.Owner != d.Owner {
		_ = s.DropBlobs(ctx, old.Owner) // the dataset is published; Sweep gets what is left
	}
	return nil
}

// RemoveDataset deletes a dataset and its blocks.
func (s *Store) RemoveDataset(ctx context.Context, name string) error {
	d, err := s.Dataset(ctx, name)
	if err != nil {
		return err
	}
	key, _ := nameKey(datasetPrefix, name) // Dataset has checked the name
	if err := s.remove(ctx, key); err != nil {
		return err
	}
	return s.DropBlobs(ctx, d.Owner)
}

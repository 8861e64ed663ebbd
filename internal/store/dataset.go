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
func (s *Store) PutDataset(ctx context.Context, d Dataset) error {
	return s.putDataset(ctx, d, func(string) bool { return true })
}

// ReplaceDataset publishes a dataset in place of the one with the given owner, or of none.
// If the name has yet another by now, it does nothing.
func (s *Store) ReplaceDataset(ctx context.Context, d Dataset, replaced string) error {
	return s.putDataset(ctx, d, func(owner string) bool { return owner == replaced })
}

func (s *Store) putDataset(ctx context.Context, d Dataset, replaces func(owner string) bool) error {
	key, err := nameKey(datasetPrefix, d.Name)
	if err != nil {
		return err
	}
	if d.Created.IsZero() {
		d.Created = time.Now().UTC()
	}
	for {
		old, revision, err := get[Dataset](ctx, s, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		if old.Owner == d.Owner || !replaces(old.Owner) {
			return nil
		}
		if _, err = put(ctx, s, key, d, d.Owner, &guard{key, revision}); errors.Is(err, errConflict) {
			continue
		}
		if err == nil && old.Owner != "" {
			_ = s.dropFormer(ctx, old.Owner) // the dataset is published; Sweep gets what is left
		}
		return err
	}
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
	return s.dropFormer(ctx, d.Owner)
}

// dropFormer drops the blobs of what was a dataset. Those of a step stay until its flow is tidied,
// since that may have to read them again.
func (s *Store) dropFormer(ctx context.Context, owner string) error {
	step, err := s.Run(ctx, owner)
	if err == nil && step.Flow != "" {
		if flow, err := s.Run(ctx, step.Flow); err == nil && !flow.State.Over() {
			return nil
		}
	}
	return s.DropBlobs(ctx, owner)
}

// DiscardDataset drops blobs that were stored for a dataset, unless it has got them.
// Nobody may publish them any more.
func (s *Store) DiscardDataset(ctx context.Context, name, owner string) error {
	d, err := s.Dataset(ctx, name)
	if d.Owner == owner || (err != nil && !errors.Is(err, ErrNotFound)) {
		return err
	}
	return s.DropBlobs(ctx, owner)
}

package store

import (
	"context"
	"errors"
	"slices"

	"github.com/grid/grid/internal/protocol"
)

const (
	recipePrefix = "recipe."
	heldPrefix   = "held."

	// HeldRuns is how many runs that did not succeed keep the input that was stored for them alone.
	HeldRuns = 3
)

// KeepRecipe stores what it takes to replay the run's jobs, for as long as its record.
func (c *Claim) KeepRecipe(ctx context.Context, recipe protocol.Recipe) error {
	return write(ctx, c, recipePrefix+c.id, recipe, recordOwner(c.id))
}

// Recipe returns that of a run with a valid id.
func (s *Store) Recipe(ctx context.Context, id string) (protocol.Recipe, error) {
	return glance[protocol.Recipe](ctx, s, recipePrefix+id)
}

// hold leaves a run's input for replays, and drops that of earlier ones.
func (s *Store) hold(ctx context.Context, id string, owners []string) error {
	if _, err := put(ctx, s, heldPrefix+id, owners, recordOwner(id), nil); err != nil {
		return err
	}
	ids, err := s.names(ctx, heldPrefix)
	ids = slices.DeleteFunc(ids, func(other string) bool { return other == id })
	for ; len(ids) >= HeldRuns && err == nil; ids = ids[1:] {
		err = s.dropHeld(ctx, ids[0])
	}
	return err
}

func (s *Store) dropHeld(ctx context.Context, id string) error {
	owners, err := glance[[]string](ctx, s, heldPrefix+id)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err == nil {
		err = s.dropOwners(ctx, owners)
	}
	if err != nil {
		return err
	}
	return s.remove(ctx, heldPrefix+id)
}

func (s *Store) dropRecipe(ctx context.Context, id string) error {
	return errors.Join(s.dropHeld(ctx, id), s.remove(ctx, recipePrefix+id))
}

package backup

import (
	"context"
	"fmt"
	"maps"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/store"
)

// kinds lists the small documents that a backup holds. A key is part of the format, and is what
// messages call one such document. A restore writes documents after everything else.
var kinds = func() map[string]kind {
	all := maps.Clone(pluginKinds)
	maps.Copy(all, jobKinds)
	return all
}()

// pluginKinds are those that name plugins.
var pluginKinds = map[string]kind{
	"plugin name": kindOf((*store.Store).Aliases, (*store.Store).PutAlias, func(a store.Alias) string { return a.Name }),
	scheduleKind:  kindOf((*store.Store).Definitions, (*store.Store).PutDefinition, func(d cron.Definition) string { return d.Name }),
}

// scheduleKind has definitions without their progress, so a restored schedule begins with its next tick.
const scheduleKind = "schedule"

// documents holds encoded documents by kind and name.
type documents map[string]map[string]codec.Raw

type kind struct {
	list  func(context.Context, *store.Store) (map[string]codec.Raw, error)
	check func(codec.Raw) error
	put   func(context.Context, *store.Store, codec.Raw) error
}

func kindOf[T any](list func(*store.Store, context.Context) ([]T, error), put func(*store.Store, context.Context, T) error, name func(T) string) kind {
	return kind{
		list: func(ctx context.Context, s *store.Store) (map[string]codec.Raw, error) {
			all, err := list(s, ctx)
			encoded := map[string]codec.Raw{}
			for i := 0; i < len(all) && err == nil; i++ {
				encoded[name(all[i])], err = codec.Marshal(all[i])
			}
			return encoded, err
		},
		check: func(encoded codec.Raw) error {
			_, err := codec.Unmarshal[T](encoded)
			return err
		},
		put: func(ctx context.Context, s *store.Store, encoded codec.Raw) error {
			doc, err := codec.Unmarshal[T](encoded)
			if err != nil {
				return err
			}
			return put(s, ctx, doc)
		},
	}
}

// listDocuments leaves out a kind of which there are none.
func listDocuments(ctx context.Context, s *store.Store, kinds map[string]kind) (documents, error) {
	docs := documents{}
	for noun, kind := range kinds {
		switch all, err := kind.list(ctx, s); {
		case err != nil:
			return nil, err
		case len(all) > 0:
			docs[noun] = all
		}
	}
	return docs, nil
}

func (docs documents) check() error {
	for noun, all := range docs {
		kind, known := kinds[noun]
		if !known {
			return fmt.Errorf("%w: this one cannot restore a %.40q", errUnknown, noun)
		}
		for name, encoded := range all {
			if err := kind.check(encoded); err != nil {
				return damaged("%s %.40q: %w", noun, name, err)
			}
		}
	}
	return nil
}

func (docs documents) put(ctx context.Context, s *store.Store) error {
	for noun, all := range docs {
		for name, encoded := range all {
			if err := kinds[noun].put(ctx, s, encoded); err != nil {
				return fmt.Errorf("%s %q: %w", noun, name, err)
			}
		}
	}
	return nil
}

package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/store"
)

// conflictsNamed is how many conflicts a refusal lists.
const conflictsNamed = 10

// plan decides what is to be staged, and under which ids.
func (r *restorer) plan(ctx context.Context) error {
	r.note = &store.Staging{ID: ident.New(), Backup: r.index.ID, Contents: map[string]string{}, Owners: map[string]string{}}
	return errors.Join(r.planCaches(ctx), r.planDatasets(ctx), r.planPlugins(ctx))
}

func (r *restorer) planCaches(ctx context.Context) error {
	existing, err := r.conn.Store.Caches(ctx)
	restored := map[string]bool{}
	for _, c := range existing {
		restored[c.Name] = r.resumes(func(note *store.Staging) bool { return note.Contents[c.Name] == c.Content })
	}
	for _, saved := range r.index.Caches {
		if !restored[saved.Name] {
			c := &stagedCache{savedCache: saved, content: ident.New()}
			r.caches, r.note.Contents[c.Name] = append(r.caches, c), c.content
		}
	}
	return err
}

func (r *restorer) planDatasets(ctx context.Context) error {
	existing, err := r.conn.Store.Datasets(ctx)
	restored := map[string]bool{}
	for _, d := range existing {
		restored[d.Name] = r.resumes(func(note *store.Staging) bool { return note.Owners[d.Name] == d.Owner })
	}
	for _, saved := range r.index.Datasets {
		if !restored[saved.Name] {
			d := &stagedDataset{saved: saved, Dataset: store.Dataset{Name: saved.Name, Owner: ident.New(), Created: saved.Created}}
			r.datasets, r.note.Owners[d.Name] = append(r.datasets, d), d.Owner
		}
	}
	return err
}

// resumes reports whether an earlier try has published something that is to be left as it is.
func (r *restorer) resumes(published func(*store.Staging) bool) bool {
	return !r.Replace && slices.ContainsFunc(r.earlier, published)
}

func (r *restorer) planPlugins(ctx context.Context) error {
	for _, p := range r.index.Plugins {
		if _, err := r.conn.Store.Plugin(ctx, p.Binary.Hash); errors.Is(err, store.ErrNotFound) {
			r.note.Plugins = append(r.note.Plugins, p.Binary.Hash)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// refuseConflicts fails if the restore would overwrite anything without leave.
// Otherwise it notes what each cache and dataset is to replace.
func (r *restorer) refuseConflicts(ctx context.Context) error {
	var taken []string
	for _, find := range []func(context.Context) ([]string, error){r.takenCaches, r.takenDatasets, r.takenDocuments, r.takenObjects} {
		more, err := find(ctx)
		if err != nil {
			return err
		}
		taken = append(taken, more...)
	}
	if len(taken) == 0 || r.Replace {
		return nil
	}
	if slices.Sort(taken); len(taken) > conflictsNamed {
		taken = append(taken[:conflictsNamed], fmt.Sprint("and ", len(taken)-conflictsNamed, " more"))
	}
	return cacheop.Failf(cacheop.Exists, "it would overwrite %s; remove what is in the way, or use --replace", strings.Join(taken, ", "))
}

func (r *restorer) takenCaches(ctx context.Context) (taken []string, err error) {
	for _, c := range r.caches {
		var size cache.Size
		if c.target, err = r.catalog.Read(ctx, cacheop.Ref{Name: c.Name}); err == nil && !r.Replace {
			size, err = r.measure(ctx, c.Name)
		}
		if err != nil && !cacheop.Has(err, cacheop.NoCache) {
			return nil, err
		}
		if size.Records > 0 {
			taken = append(taken, fmt.Sprintf("cache %q", c.Name))
		}
	}
	return taken, nil
}

func (r *restorer) measure(ctx context.Context, name string) (cache.Size, error) {
	c, err := cache.OpenIn[codec.Raw](ctx, cache.Catalog{Backend: r.conn.Router}, name)
	if err != nil {
		return cache.Size{}, err
	}
	return c.Size(ctx)
}

func (r *restorer) takenDatasets(ctx context.Context) (taken []string, err error) {
	for _, d := range r.datasets {
		old, err := r.conn.Store.Dataset(ctx, d.Name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if d.replaces = old.Owner; len(old.Spans) > 0 {
			taken = append(taken, fmt.Sprintf("dataset %q", d.Name))
		}
	}
	return taken, nil
}

func (r *restorer) takenDocuments(ctx context.Context) (taken []string, err error) {
	existing, err := listDocuments(ctx, r.conn.Store, kinds)
	for noun, all := range r.index.Documents {
		for name, doc := range all {
			if old, ok := existing[noun][name]; ok && !bytes.Equal(old, doc) {
				taken = append(taken, fmt.Sprintf("%s %q", noun, name))
			}
		}
	}
	return taken, err
}

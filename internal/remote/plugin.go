package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/grid/grid/internal/artifact"
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// minHashPrefix is how much of a hash names a plugin.
const minHashPrefix = 8

// Resolve returns the plugin that a path or, failing that, a deployed name or hash stands for.
func (c *Conn) Resolve(ctx context.Context, ref string) (protocol.Plugin, error) {
	return c.ResolveAt(ctx, ref, ref)
}

// ResolveAt is Resolve for a reference that, if it is a path, stands for the given one.
func (c *Conn) ResolveAt(ctx context.Context, ref, path string) (protocol.Plugin, error) {
	stat, missing := os.Stat(path)
	if missing == nil && (!stat.IsDir() || strings.ContainsAny(ref, "./")) {
		return c.Deploy(ctx, path)
	}
	p, err := c.Plugin(ctx, ref)
	switch {
	case !errors.Is(err, store.ErrNotFound):
		return p, err
	case missing == nil:
		return c.Deploy(ctx, path)
	}
	return p, fmt.Errorf("%s: no such file, folder or deployed plugin; check the path, or see gridctl plugin list", ref)
}

// Plugin returns a deployed plugin by its name, or by its hash or the start of it.
func (c *Conn) Plugin(ctx context.Context, ref string) (protocol.Plugin, error) {
	hash := ref
	if alias, err := c.Store.Alias(ctx, ref); err == nil {
		hash = alias.Hash
	} else if !errors.Is(err, store.ErrNotFound) {
		return protocol.Plugin{}, err
	}
	p, err := c.Store.Plugin(ctx, hash)
	if errors.Is(err, store.ErrNotFound) && len(hash) >= minHashPrefix {
		p, err = c.pluginByPrefix(ctx, hash)
	}
	if errors.Is(err, store.ErrNotFound) {
		return p, fmt.Errorf("plugin %q %w; gridctl plugin list shows the ones there are", ref, err)
	}
	return p, err
}

func (c *Conn) pluginByPrefix(ctx context.Context, prefix string) (found protocol.Plugin, err error) {
	all, err := c.Store.Plugins(ctx)
	if err != nil {
		return found, err
	}
	err = store.ErrNotFound
	for _, p := range all {
		if !strings.HasPrefix(p.Binary.Hash, prefix) {
			continue
		}
		if err == nil {
			return found, fmt.Errorf("several plugins' hashes start with %s; give more of it", prefix)
		}
		found, err = p, nil
	}
	return found, err
}

// Deploy stores the plugin in a file or package folder, unless the cluster has it already.
func (c *Conn) Deploy(ctx context.Context, path string) (p protocol.Plugin, err error) {
	members := c.Members()
	if len(members) == 0 {
		return p, errors.New("no node is alive")
	}
	err = artifact.With(ctx, path, members[0].Platform, func(a *artifact.Artifact) error {
		if p, err = c.Store.Plugin(ctx, a.Binary.Hash); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		// Uploads of one file at the same time would each leave a copy in the object store.
		return c.Store.TakeTurns(ctx, a.Binary.Hash, func() error {
			if p, err = c.Store.Plugin(ctx, a.Binary.Hash); !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if p, err = c.upload(ctx, a); err != nil && ctx.Err() == nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return err
		})
	})
	return p, err
}

// upload stores a plugin's files, and records it once a node has started it.
func (c *Conn) upload(ctx context.Context, a *artifact.Artifact) (p protocol.Plugin, err error) {
	if _, err := c.roster.Eligible(cluster.Filter{Platform: a.Binary.Platform}); err != nil {
		return p, err
	}
	now := time.Now().UTC()
	p = protocol.Plugin{Binary: a.Binary, Size: a.Size, Deployed: now, Used: now}
	if a.Shared() {
		err := a.WithLoader(ctx, func(file string) (err error) {
			if p.Binary.Loader, err = artifact.Hash(file); err != nil {
				return err
			}
			return c.putFile(ctx, p.Binary.Loader, file)
		})
		if err != nil {
			return p, err
		}
	}
	stored := sync.OnceValue(func() error { return c.putFile(ctx, p.Binary.Hash, a.Path) })
	if c.local != "" {
		go stored() //nolint:errcheck // asked again below
	}
	if c.local == "" || copyInto(c.local.Plugins(), p.Binary.Hash, a.Path) != nil {
		if err := stored(); err != nil {
			return p, err
		}
	}
	p.Tasks, err = requestAny(ctx, c, protocol.Inspect, p.Binary)
	if err = cmp.Or(stored(), err); err == nil {
		return p, c.Store.PutPlugin(ctx, p)
	}
	if _, unknown := c.Store.Plugin(ctx, p.Binary.Hash); bus.Refused(err) && errors.Is(unknown, store.ErrNotFound) {
		_ = c.Store.RemoveFile(ctx, p.Binary.Hash) // the refusal matters more
	}
	return p, err
}

// copyInto gives a node on this machine its copy of a plugin, so that it need not wait for the store.
func copyInto(dir, hash, path string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close() //nolint:errcheck // only read
	to, err := os.CreateTemp(dir, "new")
	if err != nil {
		return err
	}
	defer os.Remove(to.Name()) //nolint:errcheck // it is gone if all went well
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Chmod(0o555), to.Close()); err != nil {
		return err
	}
	return os.Rename(to.Name(), filepath.Join(dir, hash))
}

func (c *Conn) putFile(ctx context.Context, hash, path string) error {
	if err := c.Store.Room(); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	return c.Store.PutFile(ctx, hash, file)
}

// noteUse keeps a plugin without a name from being swept while it is in use.
func (c *Conn) noteUse(ctx context.Context, p protocol.Plugin) error {
	if last, ok := c.noted.Load(p.Binary.Hash); ok {
		p.Used = last.(time.Time)
	}
	if time.Since(p.Used) < 24*time.Hour {
		return nil
	}
	stored, err := c.Plugin(ctx, p.Binary.Hash)
	if err != nil {
		return err
	}
	stored.Used = time.Now().UTC()
	c.noted.Store(p.Binary.Hash, stored.Used)
	return c.Store.PutPlugin(ctx, stored)
}

// RemovePlugin removes a name, and the plugin too if nothing else needs it; or a plugin by its hash.
func (c *Conn) RemovePlugin(ctx context.Context, ref string) error {
	p, err := c.Plugin(ctx, ref)
	if err != nil {
		return err
	}
	_, err = c.Store.Alias(ctx, ref)
	named := err == nil
	if err := c.refuseScheduled(ctx, ref, p.Binary.Hash, named); err != nil {
		return err
	}
	if named {
		err = c.Store.RemoveAlias(ctx, ref)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	needed, err := c.Store.NeededPlugins(ctx)
	switch {
	case err != nil:
		return err
	case !needed[p.Binary.Hash]:
		return c.Store.RemovePlugin(ctx, p.Binary.Hash)
	case named:
		return nil
	}
	return fmt.Errorf("plugin %s has a name or an unfinished run; remove the name, or wait for the run", ref)
}

// refuseScheduled fails if a schedule would lose the name or the hash by which it knows its plugin.
func (c *Conn) refuseScheduled(ctx context.Context, ref, hash string, named bool) error {
	schedules, err := c.Store.Definitions(ctx)
	for _, d := range schedules {
		if (named && d.Plugin == ref) || (!named && d.Plugin == hash) {
			return fmt.Errorf("schedule %q runs plugin %s; remove or change the schedule first", d.Name, ref)
		}
	}
	return err
}

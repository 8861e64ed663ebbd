package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/protocol"
)

const (
	pluginPrefix = "plugin."
	aliasPrefix  = "alias."

	// A file is stored as objects HASH.0, HASH.1 and so on; the last is the first that is short.
	// The object store sends an object without waiting, and a server drops what it cannot queue.
	partSize = 32 << 20
	partTry  = 15 * time.Second
)

var hashPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// errNotYet is for an object that a replica may not have heard of yet.
var errNotYet = errors.New("the plugin's file is not in the store; deploy it again")

// An Alias is a name under which a plugin is deployed.
type Alias struct {
	Name string `json:"name"`
	Hash string `json:"hash"`
}

// Plugin returns the plugin with the given hash.
func (s *Store) Plugin(ctx context.Context, hash string) (protocol.Plugin, error) {
	if !hashPattern.MatchString(hash) {
		return protocol.Plugin{}, ErrNotFound
	}
	p, _, err := get[protocol.Plugin](ctx, s, pluginPrefix+hash)
	return p, err
}

// Plugins returns all plugins.
func (s *Store) Plugins(ctx context.Context) ([]protocol.Plugin, error) {
	return getAll[protocol.Plugin](ctx, s, pluginPrefix)
}

// PutPlugin records a plugin whose files are stored.
func (s *Store) PutPlugin(ctx context.Context, p protocol.Plugin) error {
	_, err := put(ctx, s, pluginPrefix+p.Binary.Hash, p, p.Binary.Hash, nil)
	return err
}

// RemovePlugin deletes a plugin and its file. A loader stays, because plugins share it.
func (s *Store) RemovePlugin(ctx context.Context, hash string) error {
	if err := s.remove(ctx, pluginPrefix+hash); err != nil {
		return err
	}
	return s.RemoveFile(ctx, hash)
}

// Alias returns the alias of the given name.
func (s *Store) Alias(ctx context.Context, name string) (Alias, error) {
	key, err := nameKey(aliasPrefix, name)
	if err != nil {
		return Alias{}, ErrNotFound
	}
	alias, _, err := get[Alias](ctx, s, key)
	return alias, err
}

// Aliases returns all aliases.
func (s *Store) Aliases(ctx context.Context) ([]Alias, error) {
	return getAll[Alias](ctx, s, aliasPrefix)
}

// PutAlias points a name at a plugin.
func (s *Store) PutAlias(ctx context.Context, alias Alias) error {
	key, err := nameKey(aliasPrefix, alias.Name)
	if err == nil {
		_, err = put(ctx, s, key, alias, alias.Hash, nil)
	}
	return err
}

// RemoveAlias deletes a name.
func (s *Store) RemoveAlias(ctx context.Context, name string) error {
	key, err := nameKey(aliasPrefix, name)
	if err != nil {
		return err
	}
	return s.remove(ctx, key)
}

// eachPart does an operation on a file's parts in turn, until it says that one was the last.
func (s *Store) eachPart(ctx context.Context, hash string, op func(ctx context.Context, objects jetstream.ObjectStore, name string, offset int64) (last bool, err error)) error {
	var objects jetstream.ObjectStore
	err := retry(ctx, func(ctx context.Context) (err error) {
		objects, err = s.js.ObjectStore(ctx, pluginBucket)
		return err
	})
	for part, last := int64(0), false; !last && err == nil; part++ {
		err = retryFrom(ctx, partTry, func(ctx context.Context) (err error) {
			last, err = op(ctx, objects, hash+"."+strconv.FormatInt(part, 10), part*partSize)
			return err
		})
	}
	return err
}

// PutFile stores a plugin's file under its hash.
func (s *Store) PutFile(ctx context.Context, hash string, file io.ReaderAt) error {
	err := s.eachPart(ctx, hash, func(ctx context.Context, objects jetstream.ObjectStore, name string, offset int64) (bool, error) {
		meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: chunkSize}}
		info, err := objects.Put(ctx, meta, io.NewSectionReader(file, offset, partSize))
		return err == nil && info.Size < partSize, err
	})
	if err != nil {
		return fmt.Errorf("store the plugin: %w", err)
	}
	return nil
}

// GetFile writes out a plugin's file. The caller must check it against the hash.
func (s *Store) GetFile(ctx context.Context, hash string, file io.WriterAt) error {
	misses := 0
	return s.eachPart(ctx, hash, func(ctx context.Context, objects jetstream.ObjectStore, name string, offset int64) (bool, error) {
		size, err := getPart(ctx, objects, name, io.NewOffsetWriter(file, offset))
		if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrDigestMismatch) {
			// A replica is behind, or somebody is deploying the same file.
			if misses++; misses < 40 {
				return false, errNotYet
			}
			return false, errors.New(errNotYet.Error())
		}
		return size < partSize, err
	})
}

func getPart(ctx context.Context, objects jetstream.ObjectStore, name string, w io.Writer) (int64, error) {
	object, err := objects.Get(ctx, name)
	if err != nil {
		return 0, err
	}
	defer object.Close() //nolint:errcheck // only read
	return io.CopyBuffer(w, object, make([]byte, chunkSize))
}

// RemoveFile deletes a plugin's file.
func (s *Store) RemoveFile(ctx context.Context, hash string) error {
	return s.eachPart(ctx, hash, func(ctx context.Context, objects jetstream.ObjectStore, name string, _ int64) (bool, error) {
		err := objects.Delete(ctx, name)
		if errors.Is(err, jetstream.ErrObjectNotFound) {
			return true, nil
		}
		return false, err
	})
}

// DiscardFile deletes a plugin's file, unless the plugin is recorded or being deployed.
func (s *Store) DiscardFile(ctx context.Context, hash string) error {
	return s.TakeTurns(ctx, hash, func() error {
		if _, err := s.Plugin(ctx, hash); !errors.Is(err, ErrNotFound) {
			return err
		}
		return s.RemoveFile(ctx, hash)
	})
}

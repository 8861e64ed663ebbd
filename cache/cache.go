// Package cache reads and writes Grid's caches, from a job or from a client.
//
//	people, err := cache.Open[Person](ctx, "people")           // in a job
//	people, err := client.OpenCache[Person](ctx, c, "people")  // in a client
//
// A key is a string, an integer, or a struct or slice of those with one element for each part.
// Parts are matched as text, so 5 and "5" are one key.
//
// Operations on one record are linearizable, and a read sees every write that was acknowledged
// before it began. A write takes effect at most once; if it fails and yet may have, its error
// matches [ErrUnknownOutcome].
package cache

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
)

// The errors that callers can tell apart with [errors.Is].
var (
	ErrNotFound       error = &cacheop.Failure{Code: cacheop.NotFound}    // no such record
	ErrExists         error = &cacheop.Failure{Code: cacheop.Exists}      // a record, or a cache of another shape
	ErrConflict       error = &cacheop.Failure{Code: cacheop.Conflict}    // a check of the generation failed
	ErrNoCache        error = &cacheop.Failure{Code: cacheop.NoCache}     // no such cache or namespace
	ErrReplaced       error = &cacheop.Failure{Code: cacheop.Replaced}    // the cache was cleared under a scan or watch
	ErrUnavailable    error = &cacheop.Failure{Code: cacheop.Unavailable} // nothing was written
	ErrDiskFull       error = &cacheop.Failure{Code: cacheop.Full}        // only deletes are taken until there is space
	ErrUnknownOutcome error = &cacheop.Failure{Code: cacheop.Unknown}     // the write may have taken effect
)

// A Backend carries a cache's operations out. Grid supplies it.
type Backend = cacheop.Backend

// A Key is the parts of a record's key, as text.
type Key = affinity.Key

// Fields is a record without a Go type of its own.
type Fields = map[string]any

// A Header is what a cache knows about a record apart from its value.
type Header struct {
	Generation uint64    `json:"generation"`       // rises with every write; zero for no record
	Expires    time.Time `json:"expires,omitzero"` // zero for never
}

func headerOf(generation uint64, expires int64) Header {
	if expires == 0 {
		return Header{Generation: generation}
	}
	return Header{generation, time.UnixMilli(expires).UTC()}
}

// A Record is a value with its key and header.
type Record[T any] struct {
	Key   Key `json:"key"`
	Value T   `json:"value"`
	Header
}

// A Cache is a handle on a cache whose records are Ts. It is safe for concurrent use.
// Fields of a record that T lacks are ignored.
type Cache[T any] struct {
	backend Backend
	info    *cacheop.Info
	refs    []cacheop.Ref
	codec   *codec.Codec[T]
}

// Open returns a handle on a cache, within a job.
func Open[T any](ctx context.Context, name string) (*Cache[T], error) {
	return OpenIn[T](ctx, CatalogOf(ctx), name)
}

// OpenIn returns a handle on one of a catalog's caches.
func OpenIn[T any](ctx context.Context, catalog Catalog, name string) (*Cache[T], error) {
	c, err := codec.For[T]()
	if err != nil {
		return nil, fmt.Errorf("open cache %s: %w", name, err)
	}
	if catalog.Backend == nil {
		return nil, errNoBackend
	}
	info, err := cacheop.Open(ctx, catalog.Backend, name)
	if err != nil {
		return nil, err
	}
	return &Cache[T]{catalog.Backend, info, []cacheop.Ref{info.Ref()}, c}, nil
}

var errNoBackend = errors.New("the context is not a job's; a client uses client.OpenCache and Client.Caches")

// Name returns the cache's name.
func (c *Cache[T]) Name() string { return c.info.Name }

// Config returns the cache's shape.
func (c *Cache[T]) Config() Config { return c.info.Config }

// Partitions returns how many partitions the cache has. A replicated cache has one.
func (c *Cache[T]) Partitions() int { return c.info.Partitions() }

// A Location is where a record is, whether or not it exists.
type Location struct {
	Partition int      `json:"partition"`
	Owner     string   `json:"owner"`   // the node that takes its writes
	Backups   []string `json:"backups"` // the other live nodes with a copy

	// Bucket and Entry are what a plain NATS KV client reads it by, until the cache is cleared.
	Bucket string `json:"bucket"`
	Entry  string `json:"entry"`
}

// Locate returns where a record is.
func (c *Cache[T]) Locate(ctx context.Context, key any) (Location, error) {
	address, err := c.info.Address(key)
	if err != nil {
		return Location{}, err
	}
	reply, err := c.backend.Call(ctx, &cacheop.Call{Locate: &cacheop.Locate{Cache: c.refs[0], Partitions: []int{address.Partition}}})
	if err != nil {
		return Location{}, err
	}
	at := reply.Locations[0]
	location := Location{Partition: at.Partition, Backups: []string{}, Bucket: at.Bucket, Entry: reply.Caches[0].Content + "." + address.Entry}
	if len(at.Nodes) > 0 {
		location.Owner, location.Backups = at.Nodes[0], at.Nodes[1:]
	}
	return location, nil
}

func (c *Cache[T]) decode(entry string, data []byte, into *T) error {
	if _, err := c.codec.Decode(data, into); err != nil {
		return c.blame(entry, err)
	}
	return nil
}

// blame names the record that an error is about.
func (c *Cache[T]) blame(entry string, err error) error {
	return fmt.Errorf("cache %s, key %.200q: %w", c.info.Name, c.info.AppendKey(nil, entry).String(), err)
}

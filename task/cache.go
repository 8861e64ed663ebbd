package task

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/step"
)

// A recordDecoder fills a job's record from a cache's.
type recordDecoder func(*cacheop.State) error

// keyed is a record that takes a cache's key as well as its value.
type keyed interface {
	decoder(*cacheop.Info) (recordDecoder, error)
}

func (e *Entry[K, V]) decoder(info *cacheop.Info) (recordDecoder, error) {
	value, err := valueDecoder(&e.Value)
	var key affinity.Key
	return func(stored *cacheop.State) error {
		key = info.AppendKey(key[:0], stored.Key)
		if err := key.Decode(&e.Key); err != nil {
			return err
		}
		return value(stored)
	}, errors.Join(err, info.CheckKeyType(reflect.TypeFor[K]()))
}

func valueDecoder[T any](into *T) (recordDecoder, error) {
	c, err := codec.For[T]()
	return func(stored *cacheop.State) error {
		_, err := c.Decode(stored.Value, into)
		return err
	}, err
}

// A cacheCursor is the attempt's position while a cache's record is being worked on.
type cacheCursor struct {
	info   *cacheop.Info
	stored cacheop.State
}

func (c *cacheCursor) Identity() string { return c.info.Name + " " + c.stored.Key }

func (c *cacheCursor) String() string {
	return fmt.Sprintf("cache %s, key %.200q", c.info.Name, c.info.AppendKey(nil, c.stored.Key).String())
}

// readCache hands over the records of one partition.
func readCache[Rec any](a *step.Attempt, scan cacheop.Scan, yield func(Rec) error) (err error) {
	backend := cache.CatalogOf(a).Backend
	c := &cacheCursor{}
	if c.info, err = cacheop.Open(a, backend, scan.Cache.Name); err != nil {
		return err
	}
	rec := new(Rec)
	decode, err := valueDecoder(rec)
	if entry, ok := any(rec).(keyed); ok {
		decode, err = entry.decoder(c.info)
	}
	if err != nil {
		return step.Permanent(err)
	}
	for page, err := range scan.Pages(a, backend) {
		if errors.Is(err, cache.ErrReplaced) || errors.Is(err, cache.ErrNoCache) {
			return step.Permanent(fmt.Errorf("cache %s: %w", c.info.Name, err))
		} else if err != nil {
			return err
		}
		for a.At = c; page.Next(&c.stored); {
			if err := decode(&c.stored); err != nil {
				return step.Permanent(err)
			}
			if err := yield(*rec); err != nil {
				return err
			}
		}
		if a.At = nil; page.Err() != nil {
			return page.Err()
		}
	}
	return nil
}

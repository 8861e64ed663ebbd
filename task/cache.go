package task

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/job"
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
	right  bool // both sides of a join may be one cache
	stored cacheop.State
}

func (c *cacheCursor) Identity() string {
	return fmt.Sprint(c.right, " ", c.info.Name, " ", c.stored.Key)
}

func (c *cacheCursor) String() string {
	return fmt.Sprintf("cache %s, key %.200q", c.info.Name, c.key())
}

func (c *cacheCursor) key() string { return c.info.AppendKey(nil, c.stored.Key).String() }

// excuse passes the current record to the rejecter, if there is one and the record is to blame.
func (c *cacheCursor) excuse(reject rejecter, err error) error {
	bad, ok := errors.AsType[badRecord](err)
	switch {
	case !ok:
		return err
	case reject == nil:
		return step.Permanent(bad)
	}
	return reject(c.String(), job.Reject{Source: "cache:" + c.info.Name, Key: c.key(), Error: bad.Error(), Record: record.JSON(c.stored.Value)})
}

// readCache hands over the records of one partition.
func readCache[Rec any](a *step.Attempt, j protocol.ReadJob, reject rejecter, yield func(Rec) error) (err error) {
	backend, scan := cache.CatalogOf(a).Backend, *j.Cache
	c := &cacheCursor{right: j.Right}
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
			if err = decode(&c.stored); err != nil {
				err = badRecord{err}
			} else if err = yield(*rec); err == nil {
				continue
			}
			if err := c.excuse(reject, err); err != nil {
				return err
			}
		}
		if a.At = nil; page.Err() != nil {
			return page.Err()
		}
	}
	return nil
}

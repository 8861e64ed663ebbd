package jobs

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/store"
)

var letterKey = []string{"job", "position"}

// letterOverhead is more than a letter takes besides its data.
const letterOverhead = 32 << 10

// A letter is a record of a dead-letter cache.
type letter struct {
	Job      string `json:"job"`
	Position uint64 `json:"position"`
	Subject  string `json:"subject"`
	Data     []byte `json:"data"`
	Error    string `json:"error"`
}

// newLetter returns a letter that fits a record of a size.
func newLetter(job string, m connector.Message, why error, size int) letter {
	l := letter{job, m.Position, m.Subject, m.Data, cause(why)}
	if room := size - letterOverhead; len(l.Data) > room {
		l.Data, l.Error = l.Data[:room], fmt.Sprintf("%s (the data is the first %d of %d bytes)", l.Error, room, len(l.Data))
	}
	return l
}

// setDeadLetter takes an empty name for none.
func (k *Keeper) setDeadLetter(ctx context.Context, job *store.SQLJob, name string) error {
	if job.DeadLetter = name; name == "" {
		return nil
	}
	if job.Stream == "" {
		return invalid("job %s reads no stream, so it has no messages for a dead-letter cache", job.Name)
	}
	cache, err := openDeadLetter(ctx, k.Caches, name)
	if err == nil && cache.Name == job.Target {
		err = invalid("cache %s cannot take both the job's rows and its dead letters", name)
	}
	return err
}

// openDeadLetter makes the cache if it is missing.
func openDeadLetter(ctx context.Context, caches cacheop.Backend, name string) (*cacheop.Info, error) {
	cache, err := cacheop.Open(ctx, caches, name)
	if cacheop.Has(err, cacheop.NoCache) {
		create := &cacheop.Admin{Verb: cacheop.CreateCache, Name: name, Config: cacheop.Config{Key: letterKey}}
		if _, err = caches.Call(ctx, &cacheop.Call{Admin: create}); err == nil || cacheop.Has(err, cacheop.Exists) {
			cache, err = cacheop.Open(ctx, caches, name)
		}
	}
	if err == nil && !slices.Equal(cache.Key, letterKey) {
		err = invalid("cache %s cannot take dead letters, whose key is (job, position); name one that does not exist yet", name)
	}
	return cache, err
}

// post writes the letters of the pending batch.
func (c *claim) post(ctx context.Context, b *batch) error {
	if len(b.Letters) == 0 {
		return nil
	}
	cache, err := openDeadLetter(ctx, c.caches, b.DeadLetter)
	if err != nil {
		return err
	}
	writes := make([]write, len(b.Letters))
	for i, l := range b.Letters {
		if writes[i], err = l.write(cache); err != nil {
			return err
		}
	}
	job := c.job()
	return lane{c.caches, cache, lettersMark(job), true}.write(ctx, job.Batches, writes)
}

func (l letter) write(cache *cacheop.Info) (write, error) {
	address, err := cache.Address(affinity.Key{l.Job, strconv.FormatUint(l.Position, 10)})
	if err != nil {
		return write{}, err
	}
	value, err := codec.Marshal(l)
	return write{Partition: address.Partition, Entry: address.Entry, Value: value}, err
}

// Package tally counts what happens on a node, for its metrics. Zero values are ready, and all of it
// is safe for concurrent use.
package tally

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// Counts are by kind, of which there must be few.
type Counts[K comparable] struct {
	mu     sync.Mutex
	counts map[K]int64
}

// Add counts n more of a kind.
func (c *Counts[K]) Add(kind K, n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[K]int64{}
	}
	c.counts[kind] += n
}

// Read returns the counts so far.
func (c *Counts[K]) Read() map[K]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.counts)
}

// Bounds are the upper ends of a histogram's buckets, from a commit in memory to a long run.
var Bounds = [...]time.Duration{
	250 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond, 10 * time.Millisecond, 25 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, time.Second, 2500 * time.Millisecond, 10 * time.Second,
	30 * time.Second, 2 * time.Minute, 10 * time.Minute, time.Hour,
}

// A Histogram is how long some things took.
type Histogram struct {
	Buckets [len(Bounds) + 1]uint64 // the last is for what is beyond all bounds
	Seconds float64                 // of all together
}

// Durations makes a [Histogram].
type Durations struct {
	mu        sync.Mutex
	histogram Histogram
}

// Add counts one more.
func (d *Durations) Add(took time.Duration) {
	bucket, _ := slices.BinarySearch(Bounds[:], took)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.histogram.Buckets[bucket]++
	d.histogram.Seconds += took.Seconds()
}

// Read returns the histogram so far.
func (d *Durations) Read() Histogram {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.histogram
}

// Package cacheop is the byte-level language of caches: what package cache asks of a [Backend],
// and what each operation does to a record.
//
// A partition's owner, a transaction's preview and tasktest all run operations through [Draft],
// so they cannot disagree.
package cacheop

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/grid/grid/internal/sql/column"
)

const (
	// DefaultNamespace holds the caches whose names have no dot.
	DefaultNamespace = "default"

	defaultPartitions = 32
	maxPartitions     = 256
	maxReplicas       = 5
	maxName           = 255
)

// A Namespace fixes how the records of its caches are stored.
type Namespace struct {
	Name       string        `json:"name"`
	Partitions int           `json:"partitions"`
	Replicas   int           `json:"replicas"`
	Memory     bool          `json:"memory"`
	TTL        time.Duration `json:"ttl"`
}

// Complete fills in the defaults and checks the rest.
func (n Namespace) Complete(replicas int) (Namespace, error) {
	n.Partitions, n.Replicas = cmp.Or(n.Partitions, defaultPartitions), cmp.Or(n.Replicas, replicas)
	switch {
	case n.Partitions < 1 || n.Partitions > maxPartitions:
		return n, fmt.Errorf("a namespace has 1 to %d partitions, not %d", maxPartitions, n.Partitions)
	case n.Replicas < 1 || n.Replicas > maxReplicas:
		return n, fmt.Errorf("a namespace has 1 to %d replicas, not %d", maxReplicas, n.Replicas)
	case n.TTL < 0:
		return n, errors.New("a namespace's TTL cannot be negative")
	case !validName(n.Name) || strings.Contains(n.Name, "."):
		return n, fmt.Errorf("%.40q cannot name a namespace; use up to %d bytes of text without a dot", n.Name, maxName)
	}
	return n, nil
}

func validName(name string) bool { return name != "" && len(name) <= maxName && utf8.ValidString(name) }

// ParseName returns a cache's name in its shortest form, and its namespace.
func ParseName(name string) (short, namespace string, err error) {
	namespace, cache, dotted := strings.Cut(name, ".")
	if !dotted {
		namespace, cache = DefaultNamespace, name
	}
	if !validName(name) || namespace == "" || cache == "" || strings.Contains(cache, ".") {
		return "", "", fmt.Errorf("%.40q cannot name a cache; use CACHE or NAMESPACE.CACHE, in up to %d bytes", name, maxName)
	}
	if namespace == DefaultNamespace {
		name = cache
	}
	return name, namespace, nil
}

// Config is the shape of a cache.
type Config struct {
	Key        []string `json:"key"`      // names the key's parts; none means one part
	Affinity   string   `json:"affinity"` // the part that picks the partition; by default the whole key
	Replicated bool     `json:"replicated"`
}

// Validate finds contradictions.
func (c Config) Validate() error {
	switch {
	case len(c.Key) > maxKeyParts:
		return fmt.Errorf("a key has at most %d parts", maxKeyParts)
	case slices.Contains(c.Key, "") || len(slices.Compact(slices.Sorted(slices.Values(c.Key)))) < len(c.Key):
		return fmt.Errorf("the key's fields %q must have names, and different ones", c.Key)
	case c.Affinity != "" && !slices.Contains(c.Key, c.Affinity):
		return fmt.Errorf("the affinity field %q must be one of the key's fields %q", c.Affinity, c.Key)
	}
	return nil
}

// ID returns the id of a cache with this shape in a namespace.
func (c Config) ID(namespaceID string) string {
	return strconv.FormatUint(xxhash.Sum64String(fmt.Sprintf("%s %q %q %v", namespaceID, c.Key, c.Affinity, c.Replicated)), 36)
}

// Info is a cache's entry in the catalog.
type Info struct {
	Name string `json:"name"`
	Config
	Namespace Namespace `json:"namespace"`

	ID string `json:"id"` // the same for a cache that is made again with the same shape

	// Content begins the keys of its entries. Clearing the cache replaces it.
	Content string `json:"content"`

	Table Table `json:"table,omitzero"`
}

// A Table is what SQL has declared about a cache.
type Table struct {
	Columns []Column `json:"columns,omitempty"` // none: they are inferred from the records
	Indexes []Index  `json:"indexes,omitempty"`
}

// A Column is one of a declared table's.
type Column struct {
	column.Column
	NotNull bool   `json:"not_null,omitempty"`
	Default string `json:"default,omitempty"` // an expression
}

// An Index finds records by the value of its first column.
type Index struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// Partitions returns how many the cache has. A replicated cache is one, of which every node has a copy.
func (i *Info) Partitions() int {
	if i.Replicated {
		return 1
	}
	return i.Namespace.Partitions
}

// Bucket returns the index, in its namespace, of the bucket with one of the cache's partitions.
func (i *Info) Bucket(partition int) int {
	if i.Replicated {
		return i.Namespace.Partitions
	}
	return partition
}

// Ref returns a reference to whatever the cache holds when the reference is used.
func (i *Info) Ref() Ref { return Ref{Name: i.Name, ID: i.ID} }

// Pinned returns a reference to what the cache holds now.
func (i *Info) Pinned() Ref { return Ref{Name: i.Name, ID: i.ID, Content: i.Content} }

// A Ref names a cache in a request.
type Ref struct {
	Name string `json:"name"`
	ID   string `json:"id"`

	// Content, if set, is used in place of the cache's own: to fill its replacement, or to finish
	// reading what a scan began with.
	Content string `json:"content,omitempty"`
}

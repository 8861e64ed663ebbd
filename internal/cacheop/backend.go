package cacheop

import (
	"context"
	"slices"
	"time"

	"github.com/grid/grid/internal/fieldop"
	"github.com/grid/grid/internal/viewfile"
)

// A Backend serves package cache. A client, a task process and tasktest each have one.
type Backend interface {
	Call(context.Context, *Call) (Reply, error)
}

// BackendKey is the context key of a job's [Backend].
type BackendKey struct{}

// A Repeater is the backend of a job, which may run again. It gives a transaction on a group of
// records the same receipt in every attempt.
type Repeater interface {
	Receipt(ctx context.Context, group string) (id string, ttl time.Duration, err error)
}

// A Call is one thing asked of a backend. One field is set.
type Call struct {
	Requests []Request `json:"requests,omitempty"` // served side by side
	Scan     *Scan     `json:"scan,omitempty"`
	Watch    *Watch    `json:"watch,omitempty"`
	Locate   *Locate   `json:"locate,omitempty"`
	Admin    *Admin    `json:"admin,omitempty"`
	Query    *Query    `json:"query,omitempty"`
}

// Writes reports whether the call may change a record or the catalog.
func (c *Call) Writes() bool {
	if c.Query != nil {
		return c.Query.Writes
	}
	if c.Admin != nil {
		return !slices.Contains([]Verb{DescribeCache, OpenCache, ListCaches, ListNamespaces}, c.Admin.Verb)
	}
	return slices.ContainsFunc(c.Requests, func(r Request) bool { return r.Writes() })
}

// A Reply holds what its [Call] asked for.
type Reply struct {
	Failure *Failure `json:"failure,omitempty"` // the error, between processes

	Responses []Response `json:"responses,omitempty"`

	// A scan gets the whole partition as a file on its own machine, or else pages.
	Snapshot *viewfile.Snapshot `json:"snapshot,omitempty"`
	Page     viewfile.Page      `json:"page,omitzero"`
	Content  string             `json:"content,omitempty"` // that the page is of, in a [JointScan]
	Size     Size               `json:"size,omitzero"`
	Local    bool               `json:"local,omitempty"`

	Changes []Change `json:"changes,omitempty"`
	Rows    *Rows    `json:"rows,omitempty"`
	Cursor  Cursor   `json:"cursor,omitzero"` // zero at the end

	Locations  []Location  `json:"locations,omitempty"`
	Caches     []Info      `json:"caches,omitempty"`
	Namespaces []Namespace `json:"namespaces,omitempty"`
}

// A Cursor is a scan, watch or query that is under way.
type Cursor struct {
	Node string `json:"node,omitempty"` // the id of the one that holds it
	ID   uint64 `json:"id"`
}

// A Scan reads one partition in a true state.
type Scan struct {
	Cache     Ref            `json:"cache"`
	Partition int            `json:"partition"`
	Prefer    string         `json:"prefer,omitempty"`
	Group     string         `json:"group,omitempty"` // only the records of this affinity key
	Filter    fieldop.Filter `json:"filter,omitzero"`
	Fields    []string       `json:"fields,omitempty"`
	Measure   bool           `json:"measure,omitempty"` // reply with the size alone

	// Contents makes it a [JointScan] of these, which are stored with the cache.
	Contents []string `json:"contents,omitempty"`

	Cursor Cursor `json:"cursor,omitzero"` // go on from here,
	Close  bool   `json:"close,omitempty"` // or give it up
}

// Size is how much a cache holds, with records that have expired in the last moments.
type Size struct {
	Records int64 `json:"records"`
	Bytes   int64 `json:"bytes"`
}

// A Watch follows a cache's changes, for as long as the context of its first call lasts.
// A later call waits a while for changes, and may bring none.
type Watch struct {
	Cache  Ref    `json:"cache"`
	Cursor Cursor `json:"cursor,omitzero"`
	Close  bool   `json:"close,omitempty"`
}

// A Locate asks where a cache's partitions are. The reply has the cache's current [Info] too.
type Locate struct {
	Cache      Ref    `json:"cache"`
	Partitions []int  `json:"partitions,omitempty"` // by default all that the preference includes
	Prefer     string `json:"prefer,omitempty"`
}

// A Location is where a partition is.
type Location struct {
	Partition int      `json:"partition"`
	Nodes     []string `json:"nodes"` // live ones, best first
	Bucket    string   `json:"bucket"`
}

// A Verb is a command to the catalog.
type Verb uint8

// The commands to the catalog.
const (
	DescribeCache Verb = iota
	OpenCache          // as DescribeCache, but the content may be a moment old
	ListCaches
	CreateCache
	ClearCache
	DropCache
	ListNamespaces
	CreateNamespace
	DropNamespace
)

// An Admin is a command to the catalog.
type Admin struct {
	Verb      Verb      `json:"verb"`
	Name      string    `json:"name,omitempty"`
	Config    Config    `json:"config,omitzero"`
	Namespace Namespace `json:"namespace,omitzero"`
}

// Open returns a cache's entry in the catalog.
func Open(ctx context.Context, b Backend, name string) (*Info, error) {
	reply, err := b.Call(ctx, &Call{Admin: &Admin{Verb: OpenCache, Name: name}})
	if err != nil {
		return nil, err
	}
	return &reply.Caches[0], nil
}

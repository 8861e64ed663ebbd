package protocol

import (
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
)

// Between the users of caches and the nodes with their partitions.
const (
	CacheRequests  = bus.Topic[CacheRequest]("cache")
	CacheResponses = bus.Topic[CacheResponse]("cached")
	Scan           = bus.Method[*cacheop.Scan, cacheop.Reply]("scan")
	Query          = bus.Method[*cacheop.Query, cacheop.Reply]("query")
	Forget         = bus.Method[CatalogNews, struct{}]("forget")
	Relays         = bus.Topic[Relay]("relay")
	AskPosition    = bus.Method[PositionQuery, Position]("position")
)

// A CacheRequest gets one [CacheResponse] with its id.
type CacheRequest struct {
	From    string           `json:"from"`
	ID      uint64           `json:"id"`
	Request *cacheop.Request `json:"request"`
}

// A CacheResponse answers a [CacheRequest].
type CacheResponse struct {
	ID       uint64           `json:"id"`
	Response cacheop.Response `json:"response"`
}

// CatalogNews tells a node of a change to the catalog.
type CatalogNews struct {
	Cache     string `json:"cache,omitempty"`     // its name
	Content   string `json:"content,omitempty"`   // that no cache has any more
	Namespace string `json:"namespace,omitempty"` // the id of one that was dropped
	Owners    bool   `json:"owners,omitempty"`    // a namespace is new, or has new owners
	Objects   bool   `json:"objects,omitempty"`   // SQL's mappings, connections, views or types have changed
}

// A Relay is changes that a partition's owner has committed, with no gap between them.
type Relay struct {
	Namespace   string           `json:"namespace"` // its id
	Bucket      int              `json:"bucket"`
	Incarnation string           `json:"incarnation"`
	Changes     []cacheop.Change `json:"changes"`
}

// A PositionQuery goes from a node with a view of a partition to the partition's owner.
type PositionQuery struct {
	Namespace string `json:"namespace"`
	ID        string `json:"id"`
	Bucket    int    `json:"bucket"`

	Hold    bool   `json:"hold,omitempty"`    // pause writes for a moment,
	Release uint64 `json:"release,omitempty"` // or end the pause at this sequence
}

// A Position is the sequence up to which an owner has acknowledged writes.
type Position struct {
	Incarnation string `json:"incarnation"`
	Sequence    uint64 `json:"sequence"`
	Busy        bool   `json:"busy,omitempty"` // the bucket may be further
}

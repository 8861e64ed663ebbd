package catalog

import (
	"context"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// moved tells everybody of a namespace's new owners. Who misses it reads them later; nothing but
// speed depends on agreeing about them.
const moved = bus.Topic[store.Namespace]("moved")

// warmViews is how many nodes follow a partition whose replicas are on none of them.
const warmViews = 2

// owners is what is known of one namespace's.
type owners struct {
	lists   [][]string
	version int
	until   <-chan struct{} // if set, they were worked out from the roster, and hold until it changes
}

// Owners returns the nodes that keep a view of a bucket, in the order in which they own it.
func (c *Catalog) Owners(ns *store.Namespace, bucket int) []string {
	c.mu.RLock()
	known, ok := c.owners[ns.ID]
	c.mu.RUnlock()
	if len(ns.Owners[bucket]) > 0 {
		if !ok || known.version < ns.Version {
			return ns.Owners[bucket]
		}
		return known.lists[bucket]
	}
	if _, changed := c.roster.Members(); changed != known.until {
		known = owners{lists: affinity.Owners(affinity.Holders(len(ns.Owners), warmViews, c.roster.Keepers())), until: changed}
		c.mu.Lock()
		c.owners[ns.ID] = known
		c.mu.Unlock()
	}
	return known.lists[bucket]
}

// Learn takes in a namespace's entry, unless it knows a later one.
func (c *Catalog) Learn(ns *store.Namespace) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ns.Version > c.owners[ns.ID].version {
		c.owners[ns.ID] = owners{lists: ns.Owners, version: ns.Version}
	}
}

// SetOwners stores a namespace's new owners, and has the nodes act on them.
func (c *Catalog) SetOwners(ctx context.Context, ns *store.Namespace, lists [][]string) error {
	ns, err := c.store.SetOwners(ctx, ns, lists)
	if err == nil && ns.Owners != nil {
		err = moved.Send(c.bus, bus.All, ns)
		c.announce(ctx, protocol.CatalogNews{Owners: true})
	}
	return err
}

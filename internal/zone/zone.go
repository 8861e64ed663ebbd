// Package zone finds time zones by their IANA names, also on a machine with no zone files.
package zone

import (
	"fmt"
	"sync"
	"time"
	_ "time/tzdata" // used where the machine has none
)

var loaded sync.Map // name → *time.Location

// Load returns a zone. The empty name is UTC. Local is refused, since it differs from node to node.
func Load(name string) (*time.Location, error) {
	if known, ok := loaded.Load(name); ok {
		return known.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local || name == "localtime" {
		return nil, fmt.Errorf("unknown time zone %.60q; use an IANA name such as Europe/Berlin, or UTC", name)
	}
	loaded.Store(name, zone)
	return zone, nil
}

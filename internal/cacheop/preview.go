package cacheop

import (
	"slices"
	"time"

	"github.com/grid/grid/internal/seal"
)

// A Spot is where a record is, or would be.
type Spot struct {
	Cache     Ref    `json:"c"`
	Partition int    `json:"p"`
	Entry     string `json:"k"`
}

// A Preview is the record that a call was sent to be near, as its owner had it just before.
// While the seal holds, reading this is the same as asking the owner.
type Preview struct {
	Value      []byte    `json:"v,omitempty"` // nil if there is no record
	Generation uint64    `json:"g,omitempty"`
	Expires    int64     `json:"x,omitempty"`
	Seal       seal.Seal `json:"s"`
}

// Answer serves a call that only reads the record at the spot, and reports whether it was one.
func (p *Preview) Answer(at *Spot, call *Call) (Reply, bool) {
	if len(call.Requests) != 1 {
		return Reply{}, false
	}
	r := &call.Requests[0]
	elsewhere := func(op Op) bool { return op.Cache != 0 || op.Entry != at.Entry }
	if len(r.Caches) != 1 || r.Caches[0] != at.Cache || r.Prefer != "" || r.Writes() || slices.ContainsFunc(r.Ops, elsewhere) {
		return Reply{}, false
	}
	record := State{Key: at.Entry, Value: p.Value, Generation: p.Generation, Expires: p.Expires}
	d := Draft{Now: time.Now().UnixMilli(), Read: func(string, string) State { return record }}
	return Reply{Responses: []Response{d.Run(r, []Target{{}})}}, true
}

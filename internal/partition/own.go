package partition

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/wait"
)

const (
	leaseTime = 500 * time.Millisecond

	// leaseMargin allows for clocks that run at different rates.
	leaseMargin = leaseTime / 10

	claimPatience = 10 * time.Second // for some replica to have the claim
	steerTimeout  = 500 * time.Millisecond
)

// unrivalled reports whether no other node could ever own the partition.
func (p *partition) unrivalled() bool { return p.service.Self.Lone }

// leased needs the lock or the turn.
func (p *partition) leased() bool { return p.leaseLeft(time.Now()) > 0 }

// leaseLeft asks the wall clock too, since the monotonic one stops while a machine is suspended.
func (p *partition) leaseLeft(now time.Time) time.Duration {
	switch {
	case !p.exact || p.leasedAt.IsZero():
		return 0
	case p.unrivalled():
		return leaseTime
	}
	return leaseTime - max(now.Sub(p.leasedAt), now.Round(0).Sub(p.leasedAt))
}

func (p *partition) notMine() error {
	return cacheop.Failf(cacheop.Unavailable, "node %s does not own %s", p.service.Self.Name, p)
}

// whileMine returns a context that ends when the partition is not this node's.
func (p *partition) whileMine(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for p.mine() && wait.For(ctx, 100*time.Millisecond) == nil {
		}
		cancel(p.notMine())
	}()
	return ctx, func() { cancel(nil) }
}

// The methods below need the turn.

// lease makes sure that the view has been the truth at some moment since the given time.
func (p *partition) lease(ctx context.Context, since time.Time) error {
	for !p.leased() && (!p.exact || !p.leasedAt.After(since)) {
		if err := p.own(ctx); err != nil {
			return err
		}
		_ = p.mark(ctx) // if it fails, own claims the partition again
	}
	return nil
}

// own makes the view exact, claiming the partition if need be.
func (p *partition) own(ctx context.Context) error {
	if !p.mine() {
		return p.notMine()
	}
	if p.exact {
		return nil
	}
	_, err := p.claim(ctx)
	return err
}

// claim takes the partition and catches up with it.
// It returns the sequence of the last change to a record that it found, if any.
func (p *partition) claim(ctx context.Context) (lastChange uint64, err error) {
	self := p.service.Self
	ctx, cancel := p.whileMine(ctx)
	defer cancel()
	if err := p.prepareBucket(ctx); err != nil {
		return 0, err
	}
	sent := time.Now()
	tenure, sequence, err := p.bucket.Claim(ctx, self.Name, self.ID)
	if err != nil {
		return 0, err
	}
	if !p.ns.Memory && p.incarnation != "" && p.incarnation != tenure.Incarnation {
		p.service.Log.Error("the bucket of " + p.String() + " has started over, without its records")
	}
	settled := time.Now().Add(leaseTime + leaseMargin)
	if lastChange, err = p.catchUp(ctx, tenure.Incarnation, sequence, sent, claimPatience); err != nil {
		return 0, err
	}
	if tenure.Contested && (tenure.Term != p.tenure.Term || tenure.Incarnation != p.tenure.Incarnation) {
		if err := wait.For(ctx, time.Until(settled)); err != nil {
			return 0, err
		}
	}
	// A view with holes is whole if nothing was written meanwhile, which the next write proves.
	tenure.Contested = false
	p.locked(func() { p.tenure, p.exact, p.leasedAt = tenure, true, time.Time{} })
	return lastChange, nil
}

// prepareBucket makes a bucket again that was only in the memory of a single server.
func (p *partition) prepareBucket(ctx context.Context) error {
	if p.steered = false; p.tenure.NodeID == "" {
		p.steer(ctx)
	}
	if !p.service.Store.Standalone() || !p.ns.Memory {
		return nil
	}
	_, err := p.bucket.Last(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = p.bucket.Create(ctx)
	}
	return err
}

// steer brings the bucket's leader here, which saves each write a hop.
func (p *partition) steer(ctx context.Context) {
	if self := p.service.Self; !p.steered && self.Stores() && p.ns.Replicas > 1 {
		ctx, cancel := context.WithTimeout(ctx, steerTimeout)
		defer cancel()
		p.steered = p.bucket.Steer(ctx, self.Name)
	}
}

// mark writes the tenure again, to renew the lease.
func (p *partition) mark(ctx context.Context) error {
	marker := p.tenure.Marker()
	marker.Generation = p.position + 1
	return p.commit(ctx, []cacheop.Change{marker})
}

// commit appends changes to the bucket and the view. After an error the view is no longer exact.
func (p *partition) commit(ctx context.Context, changes []cacheop.Change) error {
	p.locked(func() { p.busy = true })
	sent := time.Now()
	err := p.bucket.Commit(ctx, p.position, changes)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.busy, p.exact = false, err == nil; err != nil {
		return err
	}
	p.leasedAt, p.complete, p.holed = sent, sent, false
	p.pass(changes)
	if err := p.apply(changes); err != nil {
		p.service.Log.Warn("the view will be built again", "err", err) // the write itself has succeeded
	}
	return nil
}

// release gives up the partition, if this node has it.
func (p *partition) release(ctx context.Context) {
	if p.exact && !p.unrivalled() {
		// The lease ends before the marker says so, and commit would renew it.
		p.locked(func() { p.exact = false })
		released := p.tenure
		released.Released = true
		_ = p.bucket.Commit(ctx, p.position, []cacheop.Change{released.Marker()}) // otherwise the next owner waits
	}
	p.locked(func() { p.exact, p.tenure.NodeID = false, "" })
}

package partition

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
)

const (
	// staleAfter is how far a view may fall behind and still find the tombstone of every delete.
	staleAfter = store.TombstoneLife / 2

	followTries = 8
	// ownerTimeout is short, as the turn is held meanwhile, and this node may have become the owner.
	ownerTimeout = 2 * time.Second

	// lagPatience is how long a follower first waits for a replica to have the owner's position.
	lagPatience = 20 * time.Millisecond
)

// errUnreachable means that no replica has an entry at or past a sequence.
// Either they all lag, or the last entries were purged or have expired.
var errUnreachable = errors.New("no replica has caught up")

// The methods below need the turn.

// stale reports whether deletes that the view lacks may have been forgotten by the bucket.
func (p *partition) stale() bool { return time.Since(p.complete) > staleAfter }

// follow makes the view true at the owner's position.
//
// A bucket keeps one entry for a key, so the view misses an entry that has been overwritten, and
// lacks that key until it gets to the replacement. After such a hole it is true only at a position
// beyond which nothing had been written while it read. If writes keep coming, the owner pauses them.
func (p *partition) follow(ctx context.Context) error {
	p.release(ctx)
	for try := range followTries {
		asked := time.Now()
		position, err := p.askOwner(ctx, protocol.PositionQuery{Hold: try > 0})
		if err != nil {
			return err
		}
		_, err = p.catchUp(ctx, position.Incarnation, position.Sequence, asked, lagPatience<<try)
		whole := err == nil && p.position == position.Sequence
		if try > 0 || (whole && p.holed) {
			after, askErr := p.askOwner(ctx, protocol.PositionQuery{Release: position.Sequence})
			whole = whole && (!p.holed || (askErr == nil && after == position && !after.Busy))
		}
		if whole {
			p.locked(func() { p.holed, p.verified = false, asked })
			return nil
		}
		if err != nil && !errors.Is(err, errUnreachable) {
			return err
		}
	}
	return cacheop.Failf(cacheop.Unavailable, "node %s cannot catch up with %s", p.service.Self.Name, p)
}

func (p *partition) askOwner(ctx context.Context, q protocol.PositionQuery) (protocol.Position, error) {
	owner, ok := p.owner()
	if !ok {
		return protocol.Position{}, cacheop.Failf(cacheop.Unavailable, "no node that holds %s is alive", p)
	}
	ctx, cancel := p.service.Roster.While(ctx, owner.ID, ownerTimeout)
	defer cancel()
	q.Namespace, q.ID, q.Bucket = p.ns.Name, p.ns.ID, p.index
	return protocol.AskPosition.Call(ctx, p.service.Bus, owner.ID, q)
}

// catchUp reads the bucket up to a sequence that it had reached after the given time, and returns
// the sequence of the last change to a record that it found, if any.
func (p *partition) catchUp(ctx context.Context, incarnation string, sequence uint64, since time.Time, patience time.Duration) (lastChange uint64, err error) {
	if p.incarnation != incarnation {
		p.locked(func() { p.reset(); p.incarnation = incarnation })
	}
	if p.position > 0 {
		skipped, lastChange, err := p.readTo(ctx, sequence, patience)
		if !skipped || !p.stale() {
			if err == nil {
				p.locked(func() { p.complete = since })
			}
			return lastChange, err
		}
		p.locked(p.reset)
	}
	return p.build(ctx, sequence, patience)
}

// build fills an empty view. A build must be quick, or deletes could be forgotten before it gets to
// them, so only a few go on at once.
func (p *partition) build(ctx context.Context, sequence uint64, patience time.Duration) (lastChange uint64, err error) {
	if err := p.service.builds.Acquire(ctx, 1); err != nil {
		return 0, context.Cause(ctx)
	}
	defer p.service.builds.Release(1)
	p.locked(func() { p.complete = time.Now() })
	_, lastChange, err = p.readTo(ctx, sequence, patience)
	return lastChange, err
}

// readTo applies the entries up to a sequence, and reports whether any were missing.
func (p *partition) readTo(ctx context.Context, sequence uint64, patience time.Duration) (skipped bool, lastChange uint64, err error) {
	for moved := time.Now(); p.position < sequence; {
		changes, err := p.bucket.Read(ctx, p.position)
		if len(changes) == 0 {
			if time.Since(moved) > patience {
				return skipped, lastChange, errors.Join(errUnreachable, err)
			}
			if err := wait.For(ctx, time.Millisecond); err != nil {
				return skipped, lastChange, err
			}
			continue
		}
		moved = time.Now()
		reached := min(changes[len(changes)-1].Generation, sequence)
		changes = slices.DeleteFunc(changes, func(c cacheop.Change) bool { return c.Generation > sequence })
		skipped = skipped || uint64(len(changes)) != reached-p.position
		for i := range changes {
			if !store.IsMarker(&changes[i]) {
				lastChange = changes[i].Generation
			}
		}
		p.locked(func() {
			p.holed, p.verified = p.holed || skipped, time.Time{}
			if err = p.apply(changes); err == nil {
				p.position = reached
			}
		})
		if err != nil {
			return skipped, lastChange, err
		}
	}
	return skipped, lastChange, nil
}

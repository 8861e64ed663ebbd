package node

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/wait"
)

const (
	diskCheckEvery = 50 * time.Millisecond

	// The default reserve is a share of the disk, up to a size. It takes what is on its way when
	// writes stop, and JetStream's own upkeep.
	reserveShare   = 5
	largestReserve = 512 << 20

	// restartRoom is enough for JetStream to start, and take deletes.
	restartRoom = 8 << 20
)

// errRestart ends a node whose server has run out of space. JetStream does not recover from that.
var errRestart = errors.New("the node must start again")

// A disk is what the node knows about the one that its folder is on.
type disk struct {
	full       atomic.Bool // it is down to the reserve
	overflowed atomic.Bool // the server has failed to write
}

// diskFull returns why the node takes no more data, if it does not.
func (n *node) diskFull() error {
	if n.disk.full.Load() {
		return cluster.ErrFull(n.Name)
	}
	return nil
}

func (n *node) watchDisk(fatal func(error)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	n.checkDisk()
	wg.Go(func() {
		for wait.For(ctx, diskCheckEvery) == nil {
			was := n.disk.full.Load()
			if free := n.checkDisk(); n.disk.overflowed.Load() && free > restartRoom {
				fatal(errRestart)
			}
			if n.disk.full.Load() != was && n.ready.Load() {
				n.roster.Hasten()
			}
		}
	})
	return func() { cancel(); wg.Wait() }
}

func (n *node) reserve(diskSize int64) int64 {
	return cmp.Or(n.DiskReserve, min(diskSize/reserveShare, largestReserve))
}

func (n *node) checkDisk() (free int64) {
	free, size, err := n.Home.Space()
	if err != nil || size == 0 {
		return math.MaxInt64 // the file system does not say, so a write will
	}
	reserve := n.reserve(size)
	switch full := free < reserve; {
	case n.disk.full.Swap(full) == full:
	case full:
		n.Log.Warn("the disk is nearly full, so writes are refused", "free", humanize.IBytes(uint64(free)), "reserve", humanize.IBytes(uint64(reserve)))
	default:
		n.Log.Info("the disk has space again")
	}
	return free
}

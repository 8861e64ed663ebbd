package worker

import (
	"context"
	"log/slog"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/seal"
	"github.com/grid/grid/internal/store"
)

// Config is what a worker needs from its node.
type Config struct {
	Self   cluster.Member
	Home   home.Dir
	Bus    *bus.Bus
	Roster *cluster.Roster
	Store  *store.Store
	Caches cacheop.Backend
	Log    *slog.Logger

	// Seals is shared with task processes, so that they can trust what Preview gives. A compute-only node has no Preview.
	Seals   *seal.Board
	Preview func(*cacheop.Spot) *cacheop.Preview

	// SQL runs a job of [protocol.StepSQL]. A compute-only node gets none.
	SQL func(ctx context.Context, fragment codec.Raw) (codec.Raw, error)

	Budget       int64 // bytes of memory that all slots together may use to shuffle
	MemoryLimit  int64 // of a task process, unless its run says otherwise
	StartTimeout time.Duration
	TaskUser     string // whom task processes run as; empty for the default

	// DiskFull returns an error while the data folder's disk is below its reserve. It is called often,
	// and may be nil.
	DiskFull func() error
}

package web

import (
	"context"
	"net/http"

	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/steward"
)

// nodes takes only heartbeats, and so answers even when the store does not.
func (a api) nodes(context.Context, *http.Request) ([]cluster.Member, error) {
	return a.conn.Members(), nil
}

func (a api) status(ctx context.Context, _ *http.Request) (steward.Status, error) {
	return a.conn.Cluster().Status(ctx)
}

func (a api) partitions(ctx context.Context, _ *http.Request) ([]steward.PartitionMap, error) {
	return a.conn.Cluster().Partitions(ctx)
}

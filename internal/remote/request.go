package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/wait"
)

const (
	// A request that has no answer after resendAfter is sent again, and then at ever longer intervals.
	// A NATS server that dies takes messages with it, while both ends live on.
	resendAfter = 4 * time.Second

	requestTimeout = 5 * time.Minute
)

// request makes one try at a method of a node, giving up if the node dies.
func request[Req, Resp any](ctx context.Context, c *Conn, node string, method bus.Method[Req, Resp], req Req, timeout time.Duration) (Resp, error) {
	ctx, cancel := c.roster.While(ctx, node, timeout)
	defer cancel()
	return method.Call(ctx, c.bus.Toward(node), node, req)
}

// requestAny repeats a request, which must be safe to repeat, until some node answers it.
func requestAny[Req, Resp any](ctx context.Context, c *Conn, method bus.Method[Req, Resp], req Req) (resp Resp, err error) {
	err = errors.New("no node that coordinates runs is alive")
	for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); {
		if node, ok := c.anyKeeper(); ok {
			if resp, err = insist(ctx, c, node.ID, method, req); err == nil || bus.Refused(err) {
				return resp, err
			}
		}
		if err := wait.For(ctx, pause); err != nil {
			return resp, err
		}
	}
	return resp, fmt.Errorf("the cluster did not answer: %w", err)
}

// insist is [request] for one that is safe to repeat, and may take long.
func insist[Req, Resp any](ctx context.Context, c *Conn, node string, method bus.Method[Req, Resp], req Req) (Resp, error) {
	interval := resendAfter / 2
	longer := func() time.Duration { interval *= 2; return interval }
	return wait.Insist(ctx, longer, func(ctx context.Context) (Resp, error) { return request(ctx, c, node, method, req, requestTimeout) })
}

// anyKeeper prefers the node that the client is connected to.
func (c *Conn) anyKeeper() (*cluster.Member, bool) {
	names := c.roster.Keepers()
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	if i := slices.Index(names, c.nc.ConnectedServerName()); i > 0 {
		names[0], names[i] = names[i], names[0]
	}
	return c.roster.First(names)
}

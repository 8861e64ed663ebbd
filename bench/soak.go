package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/cache"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/internal/wait"
)

const (
	soakTime    = 20 * time.Minute
	soakSamples = 80
	soakRecords = 5000
)

// soak keeps three nodes at all kinds of work, and records what they take in each quarter of the
// time. Runs are kept for a minute, so that their removal is part of it.
func soak(ctx context.Context, l *lab) error {
	l.nodeFlags = []string{"--retention", "1m"}
	defer func() { l.nodeFlags = nil }()
	return l.withSales(ctx, func(g *grid, c *sales) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		chores, running := errgroup.WithContext(ctx)
		for _, chore := range soakChores(g, c) {
			chores.Go(func() (err error) {
				for err == nil && wait.For(running, 100*time.Millisecond) == nil {
					err = chore(context.WithoutCancel(running))
				}
				return err
			})
		}
		var err error
		for i := 0; i < soakSamples && err == nil && wait.For(running, time.Duration(l.scaled(int(soakTime/soakSamples)))) == nil; i++ {
			err = l.weigh(g, fmt.Sprint(", quarter ", 1+4*i/soakSamples))
		}
		stop()
		return cmp.Or(chores.Wait(), err)
	})
}

func soakChores(g *grid, c *sales) []func(context.Context) error {
	write := func(ctx context.Context) error {
		id := rand.IntN(soakRecords)
		_, putErr := c.Put(ctx, id, tasks.NewSale(id), cache.TTL(time.Minute))
		customer, err := client.CallNear(ctx, g.plugin, tasks.Customer, "sales", id, id)
		_, deleteErr := c.Delete(ctx, soakRecords+id)
		_, otherErr := c.Put(ctx, soakRecords+rand.IntN(soakRecords), tasks.NewSale(id))
		return cmp.Or(putErr, expect(customer, tasks.NewSale(id).Customer, err), deleteErr, otherErr)
	}
	rollUp := func(opts ...client.RunOption) func(context.Context) error {
		return func(ctx context.Context) error {
			run, err := client.SubmitRows(ctx, g.plugin, tasks.Quantities, client.From("cache:sales"), opts...)
			if err != nil {
				return err
			}
			return cmp.Or(run.Wait(ctx), wait.For(ctx, 2*time.Second))
		}
	}
	return append(slices.Repeat([]func(context.Context) error{write}, 8),
		rollUp(), rollUp(client.ToDataset("totals")), rollUp(client.ToCache("totals")),
		func(ctx context.Context) error {
			_, err := nap(ctx, g.plugin, tasks.Naps{Jobs: 200, Each: 10 * time.Millisecond})
			return err
		},
		func(context.Context) error {
			_, err := testbed.Output(g.Command("cache", "list"))
			return cmp.Or(err, wait.For(context.Background(), time.Second))
		})
}

// weigh records what the three nodes take together.
func (l *lab) weigh(g *grid, when string) error {
	var memory, disk, routines float64
	for _, n := range g.Nodes {
		mib, memoryErr := resident(n.Home)
		count, err := goroutines(n)
		if err := cmp.Or(memoryErr, err); err != nil {
			return err
		}
		memory, routines = memory+mib, routines+float64(count)
		_ = filepath.Walk(n.Home, func(_ string, info fs.FileInfo, err error) error {
			if err == nil { // files come and go
				disk += float64(info.Size()) / (1 << 20)
			}
			return nil
		})
	}
	l.record("soak: memory"+when, "MiB", memory)
	l.record("soak: goroutines"+when, "", routines)
	l.record("soak: disk"+when, "MiB", disk)
	return nil
}

// goroutines asks a node's server, which shares its process, for a profile.
func goroutines(n *testbed.Node) (count int, err error) {
	nc, err := nats.Connect(n.Listen, nats.UserInfo(token.SystemUser, token.Token(n.Token()).Password(token.SystemUser)))
	if err != nil {
		return 0, err
	}
	defer nc.Close()
	reply, err := nc.Request("$SYS.REQ.SERVER."+nc.ConnectedServerId()+".PROFILEZ", []byte(`{"name":"goroutine","debug":1}`), 10*time.Second)
	var body struct{ Data struct{ Profile []byte } }
	if err == nil {
		err = json.Unmarshal(reply.Data, &body)
	}
	if err == nil {
		_, err = fmt.Sscanf(string(body.Data.Profile), "goroutine profile: total %d", &count)
	}
	return count, err
}

// Package trial runs a cluster on one machine, as node processes on loopback.
//
// It holds the data folder as a node would, so that commands find the cluster and start no node of
// their own. No node outlives it, however it ends.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/grid/grid/internal/freeport"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/internal/wait"
)

const (
	leastNodes, mostNodes = 3, 9

	// Node i has these ports plus i, if they are free.
	clientPorts, routePorts, httpPorts = 7420, 7430, 7480

	poll = 20 * time.Millisecond
)

// Config is how to run a trial cluster.
type Config struct {
	Home         home.Dir
	Token        token.Token // by default the folder's own
	Gridctl      string
	Nodes        int           // by default as many as the last time
	Flags        []string      // for every node
	RestartAfter time.Duration // for a node that was killed; zero for never

	Log   io.Writer    // gets whole lines, from several goroutines
	Ready func([]Node) // is called once
}

// A Node is one that is ready.
type Node struct {
	Name, Listen, URL string
	PID               int
}

// CheckSize refuses a number of nodes that will not do.
func CheckSize(nodes int) error {
	switch {
	case nodes == 2:
		return errors.New("a cluster needs most of its nodes, so one of two could not lose either; run three")
	case nodes < leastNodes:
		return errors.New("a cluster has three nodes or more; gridctl node runs one alone")
	case nodes > mostNodes:
		return fmt.Errorf("a trial has up to %d nodes", mostNodes)
	}
	return nil
}

// Run runs the nodes until the context ends, or all have.
func Run(ctx context.Context, cfg Config) error {
	if _, err := cfg.Home.Identity(); err != nil {
		return err
	}
	t := &trial{Config: cfg, log: log.New(cfg.Log, "up | ", 0)}
	lock, err := cfg.Home.LockOwner(ctx, func() { t.log.Print("waiting for the background node to finish its runs") })
	if err != nil {
		return err
	}
	defer lock.Release() //nolint:errcheck // the lock ends with the process at the latest
	if err := t.plan(); err != nil {
		return err
	}
	if err = t.run(ctx, lock); ctx.Err() != nil {
		return nil
	}
	return err
}

type trial struct {
	Config
	log     *log.Logger
	members []*member
	tether  *os.File // the end of a pipe that the nodes read
}

func nameOf(i int) string { return fmt.Sprint("n", i) }

func (t *trial) plan() (err error) {
	if t.Token == "" {
		if t.Token, err = t.Home.Token(); err != nil {
			return err
		}
	}
	before := t.sizeBefore()
	if t.Nodes = cmp.Or(t.Nodes, max(before, leastNodes)); t.Nodes < before {
		return fmt.Errorf("the trial cluster has its data on %d nodes; run them all, or remove %s to start over", before, t.Home.Trial(""))
	}
	var ports []int
	for i := 1; i <= t.Nodes; i++ {
		ports = append(ports, clientPorts+i, routePorts+i, httpPorts+i)
	}
	addresses, err := freeport.Pick(ports...)
	for own := range slices.Chunk(addresses, 3) {
		name := nameOf(len(t.members) + 1)
		t.members = append(t.members, &member{trial: t, name: name, listen: own[0], route: own[1], http: own[2]})
	}
	return err
}

func (t *trial) sizeBefore() int {
	for i := mostNodes; i > 0; i-- {
		if was, _ := t.Home.Trial(nameOf(i)).Identity(); was.Name != "" { // its node tells what is wrong with a folder
			return i
		}
	}
	return 0
}

func (t *trial) run(ctx context.Context, lock *home.Lock) (err error) {
	var held *os.File
	if t.tether, held, err = os.Pipe(); err != nil {
		return err
	}
	defer func() { _, _ = t.tether.Close(), held.Close() }() // nothing was written

	ctx, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	for _, m := range t.members {
		wg.Go(func() { m.keep(ctx) })
	}
	nodes, err := t.awaitReady(ctx)
	if err != nil {
		return err
	}
	defer lock.Withdraw() //nolint:errcheck // a stale contact is ignored once the lock is free
	servers := t.list(func(m *member) string { return m.listen })
	if err := lock.Publish(home.Contact{Address: servers, Token: t.Token, HTTP: nodes[0].URL, Trial: true}); err != nil {
		return err
	}
	t.Ready(nodes)
	wg.Wait()
	return errors.New("all nodes have exited")
}

// awaitReady does without nodes that exit, such as one that was removed, while enough are left.
func (t *trial) awaitReady(ctx context.Context) ([]Node, error) {
	for {
		var ready []Node
		left := 0
		for _, m := range t.members {
			if m.gone.Load() {
				continue
			}
			left++
			if contact, ok := t.Home.Trial(m.name).Contact(); ok {
				ready = append(ready, Node{Name: m.name, Listen: contact.Address, URL: contact.HTTP, PID: int(m.pid.Load())})
			}
		}
		switch {
		case left < leastNodes:
			return nil, errors.New("the cluster did not start; its nodes have said why")
		case len(ready) == left:
			return ready, nil
		}
		if err := wait.For(ctx, poll); err != nil {
			return nil, err
		}
	}
}

func (t *trial) list(address func(*member) string) string {
	var addresses []string
	for _, m := range t.members {
		addresses = append(addresses, address(m))
	}
	return strings.Join(addresses, ",")
}

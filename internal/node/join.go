package node

import (
	"runtime"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/catalog"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/coordinator"
	"github.com/grid/grid/internal/dispatch"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/partition"
	"github.com/grid/grid/internal/router"
	"github.com/grid/grid/internal/worker"
	"github.com/grid/grid/job"
)

// join starts serving, and then tells the cluster.
func (n *node) join() error {
	b := bus.New(n.nc, n.Log)
	n.onStop(b.Close)
	roster, err := cluster.Follow(b)
	if err != nil {
		return err
	}
	n.onStop(roster.Close)
	dispatcher, err := dispatch.New(b, roster)
	if err != nil {
		return err
	}
	self := n.member()
	caches, err := n.serveCaches(self, b, roster)
	if err != nil {
		return err
	}
	w, err := worker.Start(worker.Config{
		Caches: caches, Self: self, Home: n.Home, Bus: b, Roster: roster, Store: n.store, Log: n.Log,
		Budget: n.Budget, MemoryLimit: n.MemoryLimit, StartTimeout: n.StartTimeout, TaskUser: n.TaskUser,
	})
	n.onStop(w.Close)
	if err != nil {
		return err
	}
	n.coordinator, err = coordinator.New(coordinator.Config{
		Self: self, Home: n.Home, Bus: b, Roster: roster, Store: n.store, Dispatcher: dispatcher, Router: caches, Log: n.Log,
	})
	if err != nil {
		return err
	}
	n.worker, n.roster = w, roster
	leave, err := roster.Join(self, n.condition)
	if err != nil {
		return err
	}
	n.onStop(leave)
	n.onStop(n.partitions.Close)  // while the node is on the roster, so that writers hear how their writes ended
	n.onStop(n.coordinator.Close) // first, or its runs would see this node die and charge their jobs
	n.coordinator.AdoptOrphans()
	return n.nc.Flush()
}

func (n *node) serveCaches(self cluster.Member, b *bus.Bus, roster *cluster.Roster) (*router.Router, error) {
	names := catalog.New(n.store, b, roster)
	names.Told = true
	var err error
	n.partitions, err = partition.New(partition.Config{
		Self: self, Dir: n.Home.Views(), Bus: b, Roster: roster, Store: n.store, Catalog: names, Log: n.Log,
	})
	n.onStop(n.partitions.Close)
	if err != nil {
		return nil, err
	}
	return router.New(router.Config{
		Bus: b, Roster: roster, Store: n.store, Catalog: names,
		Local: func() string { return self.Name }, SelfID: self.ID, Partitions: n.partitions,
	})
}

func (n *node) member() cluster.Member {
	return cluster.Member{
		Node:       job.Node{Name: n.Name, Slots: n.Slots, Labels: n.Labels},
		ID:         ident.New(),
		Listen:     n.server.Addr().String(),
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		Lone:       n.lone(),
		Background: n.Background,
		Started:    time.Now().UTC(),
	}
}

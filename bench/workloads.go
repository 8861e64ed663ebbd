package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/bench/results"
)

var (
	grids      = []string{ignite, hazelcast}
	sqlEngines = []string{ignite, igniteH2, hazelcast}
)

// The order is that of the table. On a shared cluster, those that leave data behind come last.
var contests = []contest{
	{"start", cold, []string{ignite, hazelcast, spark}, []results.Row{startRow}, firstResult},
	{"idle", idle, grids, []results.Row{idleRow}, idleMemory},
	{"wordcount", files, []string{spark}, []results.Row{wordCountRow}, wordCount},
	{"sort", files, []string{spark}, []results.Row{sortRow}, sortLines},
	{"weather", files, []string{spark}, []results.Row{weatherRow}, weather},
	{"jobs", inMemory, grids, []results.Row{jobsRow}, emptyJobs},
	{"failover", inMemory, grids, []results.Row{failoverRow}, failover},
	{"get", inMemory, grids, []results.Row{getRow}, gets},
	{"near", inMemory, grids, nearRows, nearCalls},
	{"scan", inMemory, grids, []results.Row{scanRow}, scan},
	{"put", inMemory, grids, []results.Row{putRows[inMemory]}, puts(inMemory)},
	{"put-fsync", onDisk, []string{ignite}, []results.Row{putRows[onDisk]}, puts(onDisk)},
	{"load", inMemory, grids, []results.Row{loadRows[inMemory]}, bulkLoad(inMemory)},
	{"load-fsync", onDisk, []string{ignite}, []results.Row{loadRows[onDisk]}, bulkLoad(onDisk)},
	{"sql", inMemory, sqlEngines, reportRows(), sqlReports},
	{"sqlrow", inMemory, sqlEngines, statementRows, sqlStatements},
	{"dataset", inMemory, []string{hazelcast}, []results.Row{datasetRow}, datasetWordCount},
}

// A solo is a workload of Grid alone. It sets itself up, and then takes its figures once for each of the lab's rounds.
type solo struct {
	name string
	run  func(context.Context, *lab) error
	long bool // runs only when named
}

var solos = []solo{
	{name: "restart", run: restart},
	{name: "top", run: topWords},
	{name: "join", run: joinFiles},
	{name: "sorted", run: sortedValues},
	{name: "flow", run: flowSteps},
	{name: "store", run: storeDataset},
	{name: "calls", run: calls},
	{name: "footprint", run: footprint},
	{name: "sqlmore", run: sqlMore},
	{name: "sqljobs", run: sqlJobs},
	{name: "shapes", run: fileShapes},
	{name: "interfaces", run: interfaces},
	{name: "coldstart", run: coldStart, long: true},
	{name: "scale", run: scale, long: true},
	{name: "recovery", run: recovery, long: true},
	{name: "saturation", run: saturation, long: true},
	{name: "soak", run: soak, long: true},
	{name: "cron", run: schedules, long: true},
}

// A plan is what a run is to measure.
type plan struct {
	peers    []peer
	contests []contest
	solos    []solo
}

// choose picks the named workloads. With no names, it picks those that the peers do, or with no peers all but the long.
func choose(names, peerNames []string) (plan, error) {
	var p plan
	var known, knownPeers []string
	for _, peer := range peers {
		if knownPeers = append(knownPeers, peer.name); slices.Contains(peerNames, peer.name) {
			p.peers = append(p.peers, peer)
		}
	}
	pick := func(name string, byDefault bool) bool {
		known = append(known, name)
		return slices.Contains(names, name) || len(names) == 0 && byDefault
	}
	for _, c := range contests {
		if pick(c.name, len(peerNames) == 0 || slices.ContainsFunc(c.peers, func(name string) bool { return slices.Contains(peerNames, name) })) {
			p.contests = append(p.contests, c)
		}
	}
	for _, s := range solos {
		if pick(s.name, len(peerNames) == 0 && !s.long) {
			p.solos = append(p.solos, s)
		}
	}
	if err := among("peer", peerNames, knownPeers); err != nil {
		return p, err
	}
	return p, among("workload", names, known)
}

func among(kind string, names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no %s %q; there are %s", kind, name, strings.Join(known, ", "))
		}
	}
	return nil
}

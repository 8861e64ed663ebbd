package metrics

import (
	"github.com/grid/grid/internal/coordinator"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/partition"
	"github.com/grid/grid/internal/sql"
	"github.com/grid/grid/internal/steward"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/worker"
	"github.com/grid/grid/job"
)

// A Snapshot is a node's figures at one moment.
type Snapshot struct {
	Ready bool
	Nodes int // that it knows to be ready
	Slots int
	Disk  *Disk // nil if the file system does not say

	Worker  *worker.Stats // nil until the node has joined
	Keeper  *Keeper       // nil also on a compute-only node
	Cluster *Cluster      // nil unless the node leads
}

// A Disk is the one that the data folder is on, in bytes.
type Disk struct{ Free, Size, Reserve int64 }

// A Keeper is the figures of a node that does more than run jobs.
type Keeper struct {
	Runs       coordinator.Stats
	Partitions partition.Stats
	SQL        sql.Stats
	Ticks      map[cron.State]int64
}

// A Cluster is the figures that are the same from every node.
type Cluster struct {
	Status  steward.Status
	SQLJobs map[string]int64 // by state; nil if the store did not answer
}

var endings = []job.State{job.RunSucceeded, job.RunFailed, job.RunCanceled}

func (n Snapshot) write(s sheet) {
	truth(s, "ready", "Whether /readyz says that the node is ready.", n.Ready)
	number(s, "nodes", "Nodes that this one hears from and that are not draining, itself included.", n.Nodes)
	number(s, "slots", "How many jobs of runs the node runs at once.", n.Slots)
	if n.Disk != nil {
		number(s, "disk_free_bytes", "Free space on the data folder's disk.", n.Disk.Free)
		number(s, "disk_size_bytes", "The size of the data folder's disk.", n.Disk.Size)
		number(s, "disk_reserve_bytes", "The free space below which writes are refused.", n.Disk.Reserve)
	}
	if n.Worker != nil {
		writeWorker(s, n.Worker)
	}
	if n.Keeper != nil {
		n.Keeper.write(s)
	}
	if n.Cluster != nil {
		n.Cluster.write(s)
	}
}

func writeWorker(s sheet, w *worker.Stats) {
	number(s, "slots_busy", "Slots that are running a job.", w.Busy)
	number(s, "batches_queued", "Batches of jobs that wait on the node for a slot.", w.Queued)
	labelled(s, "job_attempts_total", "Attempts at jobs that have ended on the node.", w.Attempts, "outcome", endings...)
	number(s, "task_processes", "Task processes, busy or warm.", w.Processes)
	labelled(s, "task_process_events_total", "Starts and untimely ends of task processes.", w.Lives,
		"event", worker.Started, worker.NotStarted, worker.Crashed, worker.Killed)
}

func (k *Keeper) write(s sheet) {
	labelled(s, "runs_open", "Unfinished runs that the node coordinates.", k.Runs.Open, "state", job.RunQueued, job.RunRunning)
	labelled(s, "runs_total", "Runs that have ended on the node.", k.Runs.Ended, "outcome", endings...)
	histogram(s, "run_duration_seconds", "The time from a run's submission to its end.", k.Runs.Took)

	number(s, "partitions_owned", "Partitions that the node owns.", k.Partitions.Owned)
	number(s, "cache_reads_total", "Reads of single records that the node was asked for.", k.Partitions.Reads)
	number(s, "cache_writes_total", "Writes of single records that the node was asked for.", k.Partitions.Writes)
	histogram(s, "cache_commit_duration_seconds", "The time that a batch of writes takes to be stored.", k.Partitions.Commits)
	number(s, "cache_commit_failures_total", "Batches of writes that the store did not confirm.", k.Partitions.FailedCommits)

	number(s, "sql_statements_open", "SQL statements that are running, or whose rows are being read.", k.SQL.Open)
	labelled(s, "sql_statements_total", "SQL statements that have ended on the node.", k.SQL.Ended, "outcome", endings...)
	histogram(s, "sql_statement_duration_seconds", "The time from a statement's start to its last rows.", k.SQL.Took)

	labelled(s, "schedule_ticks_total", "Ticks of schedules whose end the node has recorded.", k.Ticks,
		"outcome", cron.Succeeded, cron.Failed, cron.Canceled, cron.Skipped, cron.Missed)
}

func (c *Cluster) write(s sheet) {
	truth(s, "cluster_healthy", "Whether gridctl status finds the cluster healthy.", c.Status.Healthy)
	if len(c.Status.Data) == 0 {
		return // the store did not answer, and zeros would be good news
	}
	nodes, parts := map[string]int64{}, map[string]int64{}
	for _, node := range c.Status.Nodes {
		nodes[node.State]++
	}
	for _, data := range c.Status.Data {
		parts["unavailable"] += int64(len(data.Unavailable))
		parts["under_replicated"] += int64(len(data.UnderReplicated))
		parts["whole"] += int64(data.Parts - len(data.Unavailable) - len(data.UnderReplicated))
	}
	labelled(s, "cluster_nodes", "The cluster's nodes.", nodes, "state", "up", "draining", "down")
	labelled(s, "cluster_parts", "Partitions, and the streams of Grid's other data.", parts, "state", "whole", "under_replicated", "unavailable")
	if c.SQLJobs != nil {
		labelled(s, "cluster_sql_jobs", "The cluster's SQL jobs.", c.SQLJobs, "state", store.SQLRunning, store.SQLSuspended, store.SQLCompleted, store.SQLFailed)
	}
}

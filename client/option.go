package client

import (
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
)

// A RunOption changes how a run is carried out.
type RunOption interface {
	applyRun(*remote.Submission) error
}

// An Option changes how the jobs of a run or a call are carried out.
type Option func(*protocol.Policy)

func (o Option) applyRun(s *remote.Submission) error {
	o(&s.Policy)
	return nil
}

type runOption func(*remote.Submission) error

func (o runOption) applyRun(s *remote.Submission) error { return o(s) }

// Label keeps the jobs on nodes that carry the label. Several labels must all match.
func Label(key, value string) Option {
	return func(p *protocol.Policy) {
		if p.Labels == nil {
			p.Labels = map[string]string{}
		}
		p.Labels[key] = value
	}
}

// Env sets a variable in the environment of the task's processes. They are kept warm only for runs
// and calls with the same variables, so pass what differs from one call to the next as its argument.
func Env(key, value string) Option {
	return func(p *protocol.Policy) {
		if p.Env == nil {
			p.Env = map[string]string{}
		}
		p.Env[key] = value
	}
}

// Prefer says to which copies of a cache's partitions jobs go, and with _shards which are read at all.
// The preference is as for affinity.ParsePreference.
func Prefer(preference string) Option { return func(p *protocol.Policy) { p.Prefer = preference } }

// Retries sets how often a failing job is tried again. The default is 3.
func Retries(n int) Option { return func(p *protocol.Policy) { p.Retries = n } }

// JobTimeout fails an attempt at a job that runs for longer.
func JobTimeout(d time.Duration) Option { return func(p *protocol.Policy) { p.JobTimeout = d } }

// Timeout fails a run that is not over this long after its submission.
// A call has its context's deadline instead.
func Timeout(d time.Duration) RunOption {
	return Option(func(p *protocol.Policy) { p.Timeout = d })
}

// MaxBadRecords lets a run pass over up to n records that cannot be read, or on which its mapper fails.
// In a flow, that holds for each step. By default the first such record fails the run.
func MaxBadRecords(n int64) RunOption {
	return Option(func(p *protocol.Policy) { p.MaxBad = n })
}

// FlowInput gives a task.Flow what its steps read as task.Input.
func FlowInput(in Input) RunOption {
	return runOption(func(s *remote.Submission) error { s.Input = in.remote(); return nil })
}

// Priority gives the run free slots ahead of runs with a lower one. The default is 0.
func Priority(n int) RunOption {
	return Option(func(p *protocol.Policy) { p.Priority = n })
}

// MemoryLimit sets how many bytes each of the run's task processes may hold.
func MemoryLimit(bytes int64) RunOption {
	return Option(func(p *protocol.Policy) { p.MemoryLimit = bytes })
}

// ToDataset stores the run's output as a dataset, in place of any other of that name.
func ToDataset(name string) RunOption {
	return runOption(func(s *remote.Submission) error { s.Sink = protocol.Sink{Dataset: name}; return nil })
}

// ToCache replaces a cache's records by the run's rows, at once and only if the run succeeds.
// A task.MapReduce makes a missing cache; other rows need one whose key names their fields.
func ToCache(name string) RunOption {
	return runOption(func(s *remote.Submission) error { s.Sink = protocol.Sink{Cache: name}; return nil })
}

// MergeIntoCache is [ToCache], but keeps the records that no row replaces, and is not atomic.
func MergeIntoCache(name string) RunOption {
	return runOption(func(s *remote.Submission) error { s.Sink = protocol.Sink{Cache: name, Merge: true}; return nil })
}

// Detach is for a run whose submitter will not wait. Its files are copied to the cluster even where
// the node could read them in place, and its rows are stored durably.
func Detach() RunOption {
	return runOption(func(s *remote.Submission) error { s.Detached = true; return nil })
}

// At gives the run the time that job.Scheduled returns, as a schedule would. It expands no templates.
func At(scheduled time.Time) RunOption {
	return runOption(func(s *remote.Submission) error {
		s.Scheduled = &protocol.Scheduled{At: scheduled, Zone: scheduled.Location().String()}
		return nil
	})
}

// Arg gives a [RowTask] the argument of its task.Setup, or a [Schedule] that of its task.
func Arg[T any](arg T) RunOption {
	return runOption(func(s *remote.Submission) (err error) {
		s.Arg.Value, err = codec.Marshal(arg)
		return err
	})
}

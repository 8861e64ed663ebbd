package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/wait"
	"github.com/grid/grid/job"
)

// A Submission asks for a run.
type Submission struct {
	Plugin protocol.Plugin
	Task   string // empty for the plugin's only one
	Arg    protocol.Arg
	Input  Input
	Sink   protocol.Sink
	Near   *job.Data // for a task.Func
	Policy protocol.Policy

	// Detached means that the submitter will not wait, so its files are copied and the output is
	// stored, even on a lone node.
	Detached bool

	Scheduled *protocol.Scheduled
	Schedule  string // whose tick it is
	ID        string // for a tick; if a run has it already, no other is made
}

// Submit returns the id of a run once that is stored durably. An error says if the run may exist.
func (c *Conn) Submit(ctx context.Context, s Submission) (id string, err error) {
	spec, l, err := c.prepare(ctx, s)
	if err != nil {
		return "", err
	}
	switch err := c.handIn(ctx, spec); {
	case bus.Refused(err):
		l.discard(ctx)
		return "", err
	case err != nil:
		return "", fmt.Errorf("run %s may have started: %w", spec.ID, err)
	}
	return spec.ID, nil
}

// Prepare returns the spec of a run without files, for a coordinator to submit by itself.
func (c *Conn) Prepare(ctx context.Context, s Submission) (*protocol.Spec, error) {
	spec, _, err := c.prepare(ctx, s)
	return spec, err
}

func (c *Conn) prepare(ctx context.Context, s Submission) (*protocol.Spec, *loader, error) {
	spec, err := s.spec()
	if err := cmp.Or(err, c.Store.Room()); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(c.noteUse(ctx, s.Plugin), c.checkSink(ctx, spec)); err != nil {
		return nil, nil, err
	}
	direct := c.local != "" && !s.Detached
	l := &loader{Input: s.Input, conn: c, inPlace: direct, owner: ident.New(), lenient: s.Policy.MaxBad > 0}
	if err := l.loadInput(ctx, spec); err != nil {
		return nil, nil, err
	}
	if l.writer != nil {
		spec.Upload = l.owner
	}
	spec.ID, spec.KeepLocal = cmp.Or(s.ID, ident.New()), direct && s.Sink == protocol.Sink{}
	return spec, l, nil
}

// Rehearse returns the error that Submit would, but looks at no files and starts no run.
// The pending sources need not exist yet.
func (c *Conn) Rehearse(ctx context.Context, s Submission, pending []string) error {
	spec, err := s.spec()
	if err != nil {
		return err
	}
	present := slices.DeleteFunc(slices.Clone(s.Input.Sources), func(source string) bool { return slices.Contains(pending, source) })
	if _, err = c.caches(ctx, present); err == nil {
		err = c.checkSink(ctx, spec)
	}
	for _, source := range present {
		if name, isDataset := strings.CutPrefix(source, DatasetPrefix); isDataset && err == nil {
			_, err = c.Store.Dataset(ctx, name)
		}
	}
	if s.Near != nil && err == nil {
		_, err = cacheop.Open(ctx, c.Router, s.Near.Cache)
	}
	if err == nil {
		spec.ID = ident.New()
		_, err = requestAny(ctx, c, protocol.Rehearse, spec)
	}
	return err
}

// caches checks those among the sources, and returns their full names.
func (c *Conn) caches(ctx context.Context, sources []string) (names []string, _ error) {
	for _, source := range sources {
		if name, isCache := strings.CutPrefix(source, CachePrefix); isCache {
			info, err := cacheop.Open(ctx, c.Router, name)
			if err != nil {
				return nil, err
			}
			names = append(names, info.Name)
		}
	}
	return names, nil
}

func (c *Conn) checkSink(ctx context.Context, spec *protocol.Spec) error {
	if spec.Sink.Cache == "" {
		return nil
	}
	name, namespace, err := cacheop.ParseName(spec.Sink.Cache)
	if err != nil {
		return err
	}
	spec.Sink.Cache = name
	info, err := c.Store.Cache(ctx, name)
	switch missing := cacheop.Has(err, cacheop.NoCache); {
	case err != nil && !missing:
		return err
	case !spec.Task.Pairs && (missing || len(info.Key) == 0):
		return fmt.Errorf("the rows of task %q have no key; first run gridctl cache create %s --key FIELD", spec.Task.Name, name)
	case missing && namespace != cacheop.DefaultNamespace:
		_, err = c.Store.Namespace(ctx, namespace)
		return err
	}
	return nil
}

// handIn gives the request a moment beyond the context's end, so that a submitter who is
// interrupted still learns of a run that it must cancel.
func (c *Conn) handIn(ctx context.Context, spec *protocol.Spec) error {
	longer, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() {
		_ = wait.For(longer, 2*time.Second)
		stop(context.Cause(ctx))
	})()
	_, err := requestAny(longer, c, protocol.Submit, spec)
	return err
}

// spec returns as much of the run's spec as takes no cluster.
func (s *Submission) spec() (*protocol.Spec, error) {
	task, err := s.Plugin.Task(s.Task)
	if err != nil {
		return nil, err
	}
	return &protocol.Spec{
		Binary:    s.Plugin.Binary,
		Task:      task,
		Arg:       s.Arg,
		Policy:    s.Policy,
		Sink:      s.Sink,
		HasInput:  len(s.Input.Sources) > 0,
		Near:      s.Near,
		Scheduled: s.Scheduled,
		Schedule:  s.Schedule,
	}, s.check(task)
}

func (s *Submission) check(task protocol.TaskInfo) error {
	if err := s.Input.suits(task); err != nil {
		return err
	}
	switch {
	case len(s.Arg.Value) > limit.Value || (s.Arg.Text != nil && len(*s.Arg.Text) > limit.Value):
		return ErrArgTooLarge
	case task.Kind == protocol.KindRecord:
		return wrongKind(task)
	case s.Near != nil && task.Kind != protocol.KindFunc:
		return fmt.Errorf("task %q places its own jobs; only a task.Func can be sent near a key", task.Name)
	case s.Sink.Cache != "" && !task.Rows:
		return fmt.Errorf("task %q gives one value, which has no key for a cache", task.Name)
	case s.Sink.Dataset != "":
		if err := store.CheckName(s.Sink.Dataset); err != nil {
			return err
		}
	}
	return cmp.Or(s.Policy.Validate(), s.Input.Options.Validate())
}

func (in *Input) suits(task protocol.TaskInfo) error {
	switch given := len(in.Sources); {
	case task.Join && (in.Left < 1 || in.Left >= given):
		return fmt.Errorf("task %q is a join; give it --left and --right, and no --input", task.Name)
	case !task.Join && in.Left != 0:
		return fmt.Errorf("task %q is not a join, so it takes no --left or --right", task.Name)
	case slices.Contains(in.Sources[:in.Left], input.Stdin) && slices.Contains(in.Sources[in.Left:], input.Stdin):
		return errors.New("standard input can be only one side of a join")
	case task.ReadsInput() && given == 0:
		return fmt.Errorf("task %q reads records; give it --input with a file, a folder, a glob, -, dataset:NAME or cache:NAME", task.Name)
	case !task.ReadsInput() && task.Kind != protocol.KindFlow && given > 0:
		return fmt.Errorf("task %q reads no input; give it --arg or --arg-file instead", task.Name)
	}
	return nil
}

// ErrArgTooLarge refuses an argument past [limit.Value].
var ErrArgTooLarge = fmt.Errorf("the argument takes more than the limit of %d MiB; give bulk data as input", limit.Value>>20)

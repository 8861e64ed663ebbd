package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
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
	spec, err := s.spec()
	if err := cmp.Or(err, c.Store.Room()); err != nil {
		return "", err
	}
	if err := c.noteUse(ctx, s.Plugin); err != nil {
		return "", err
	}
	direct := c.local != "" && !s.Detached
	l := &loader{Input: s.Input, conn: c, inPlace: direct, owner: ident.New()}
	l.Options = l.Options.For(spec.Task.Lines)
	spec.KeepLocal = direct && s.Sink == protocol.Sink{}
	if l.Sources, err = c.takeCaches(ctx, spec, l.Sources); err != nil {
		return "", err
	}
	if spec.Input, err = l.load(ctx); err != nil {
		return "", err
	}
	if l.writer != nil {
		spec.Upload = l.owner
	}
	spec.ID = cmp.Or(s.ID, ident.New())
	switch err := c.handIn(ctx, spec); {
	case bus.Refused(err):
		l.discard(ctx)
		return "", err
	case err != nil:
		return "", fmt.Errorf("run %s may have started: %w", spec.ID, err)
	}
	return spec.ID, nil
}

// Rehearse returns the error that Submit would, but looks at no files and starts no run.
// The pending sources need not exist yet.
func (c *Conn) Rehearse(ctx context.Context, s Submission, pending []string) error {
	spec, err := s.spec()
	if err != nil {
		return err
	}
	present := slices.DeleteFunc(slices.Clone(s.Input.Sources), func(source string) bool { return slices.Contains(pending, source) })
	others, err := c.takeCaches(ctx, spec, present)
	for _, source := range others {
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

// takeCaches checks the caches that a run reads and writes, and returns its other sources.
func (c *Conn) takeCaches(ctx context.Context, spec *protocol.Spec, sources []string) (others []string, err error) {
	for _, source := range sources {
		name, isCache := strings.CutPrefix(source, CachePrefix)
		if !isCache {
			others = append(others, source)
			continue
		}
		info, err := cacheop.Open(ctx, c.Router, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(spec.Caches, info.Name) {
			spec.Caches = append(spec.Caches, info.Name)
		}
	}
	if spec.Sink.Cache != "" {
		err = c.checkSink(ctx, spec)
	}
	return others, err
}

func (c *Conn) checkSink(ctx context.Context, spec *protocol.Spec) (err error) {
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
		Near:      s.Near,
		Scheduled: s.Scheduled,
		Schedule:  s.Schedule,
	}, s.check(task)
}

func (s *Submission) check(task protocol.TaskInfo) error {
	switch given := len(s.Input.Sources) > 0; {
	case task.ReadsInput() && !given:
		return fmt.Errorf("task %q reads records; give it --input with a file, a folder, a glob, -, dataset:NAME or cache:NAME", task.Name)
	case !task.ReadsInput() && given:
		return fmt.Errorf("task %q reads no input; give it --arg or --arg-file instead", task.Name)
	case len(s.Arg.Value) > limit.Value || (s.Arg.Text != nil && len(*s.Arg.Text) > limit.Value):
		return ErrArgTooLarge
	case task.Kind == protocol.KindRecord:
		return wrongKind(task)
	case s.Near != nil && task.Kind != protocol.KindFunc:
		return fmt.Errorf("task %q places its own jobs; only a task.Func can be sent near a key", task.Name)
	case s.Sink.Cache != "" && !task.ReadsInput():
		return fmt.Errorf("task %q gives one value, which has no key for a cache", task.Name)
	case s.Sink.Dataset != "":
		if err := store.CheckName(s.Sink.Dataset); err != nil {
			return err
		}
	}
	return cmp.Or(s.Policy.Validate(), s.Input.Options.Validate())
}

// ErrArgTooLarge refuses an argument past [limit.Value].
var ErrArgTooLarge = fmt.Errorf("the argument takes more than the limit of %d MiB; give bulk data as input", limit.Value>>20)

package remote

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// A Submission asks for a run.
type Submission struct {
	Plugin  protocol.Plugin
	Task    string // empty for the plugin's only one
	Arg     protocol.Arg
	Input   Input
	Dataset string // to store the output as
	Policy  protocol.Policy

	// Detached means that the submitter will not wait, so its files are copied and the output is
	// stored, even on a lone node.
	Detached bool
}

// Submit returns the id of a run once that is stored durably. An error says if the run may exist.
func (c *Conn) Submit(ctx context.Context, s Submission) (id string, err error) {
	task, err := s.Plugin.Task(s.Task)
	if err != nil {
		return "", err
	}
	if err := s.check(task); err != nil {
		return "", err
	}
	if err := c.noteUse(ctx, s.Plugin); err != nil {
		return "", err
	}
	direct := c.local != "" && !s.Detached
	l := &loader{Input: s.Input, conn: c, inPlace: direct, owner: ident.New()}
	l.Options = l.Options.For(task.Lines)
	spec := &protocol.Spec{
		Binary:    s.Plugin.Binary,
		Task:      task,
		Arg:       s.Arg,
		Policy:    s.Policy,
		Dataset:   s.Dataset,
		KeepLocal: direct && s.Dataset == "",
	}
	if spec.Input, err = l.load(ctx); err != nil {
		return "", err
	}
	if l.writer != nil {
		spec.Upload = l.owner
	}
	spec.ID = ident.New()
	switch err := c.handIn(ctx, spec); {
	case bus.Refused(err):
		l.discard(ctx)
		return "", err
	case err != nil:
		return "", fmt.Errorf("run %s may have started: %w", spec.ID, err)
	}
	return spec.ID, nil
}

// handIn gives the request a moment beyond the context's end, so that a submitter who is
// interrupted still learns of a run that it must cancel.
func (c *Conn) handIn(ctx context.Context, spec *protocol.Spec) error {
	longer, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() {
		_ = sleep(longer, 2*time.Second)
		stop(context.Cause(ctx))
	})()
	_, err := requestAny(longer, c, protocol.Submit, spec)
	return err
}

func (s *Submission) check(task protocol.TaskInfo) error {
	switch given := len(s.Input.Sources) > 0; {
	case task.ReadsInput() && !given:
		return fmt.Errorf("task %q reads records; give it --input with a file, a folder, a glob, - or dataset:NAME", task.Name)
	case !task.ReadsInput() && given:
		return fmt.Errorf("task %q reads no input; give it --arg or --arg-file instead", task.Name)
	case len(s.Arg.Value) > limit.Value || (s.Arg.Text != nil && len(*s.Arg.Text) > limit.Value):
		return ErrArgTooLarge
	case s.Dataset != "":
		if err := store.CheckName(s.Dataset); err != nil {
			return err
		}
	}
	return cmp.Or(s.Policy.Validate(), s.Input.Options.Validate())
}

// ErrArgTooLarge refuses an argument past [limit.Value].
var ErrArgTooLarge = fmt.Errorf("the argument takes more than the limit of %d MiB; give bulk data as input", limit.Value>>20)

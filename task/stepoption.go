package task

import (
	"errors"
	"slices"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
)

// A StepOption says what a flow's step reads, is given, or writes.
type StepOption interface {
	apply(*protocol.FlowStep) error
}

type stepOption func(*protocol.FlowStep) error

func (o stepOption) apply(s *protocol.FlowStep) error { return o(s) }

// A Source is records for a step to read: [Input], [From] or a [Dataset].
type Source interface {
	StepOption
	names() []string
}

type sources []string

func (names sources) names() []string { return names }

func (names sources) apply(s *protocol.FlowStep) error {
	if s.Left > 0 {
		return errMixedSources
	}
	s.Sources = append(s.Sources, names...)
	return nil
}

var errMixedSources = step.Permanent(errors.New("a step takes either sources or one task.Sides"))

// Input is what the flow itself was given as input.
var Input Source = sources{protocol.FlowInput}

// From is sources by name, each "dataset:NAME" or "cache:NAME". Files come in through [Input].
func From(names ...string) Source { return sources(names) }

// Sides gives a [Join] its two inputs.
func Sides(left, right Source) StepOption {
	return stepOption(func(s *protocol.FlowStep) error {
		if len(s.Sources) > 0 {
			return errMixedSources
		}
		s.Sources, s.Left = slices.Concat(left.names(), right.names()), len(left.names())
		return nil
	})
}

// Arg gives the step the argument of its [Setup], or of its [FlowRows].
func Arg[T any](arg T) StepOption {
	return stepOption(func(s *protocol.FlowStep) (err error) {
		form := formOf[T]("the argument of step " + s.Task)
		if err = form.err; err == nil {
			s.Arg, err = form.append(nil, &arg)
		}
		return err
	})
}

// ToDataset stores the step's rows under a name, in place of any other dataset, to outlast the flow.
func ToDataset(name string) StepOption { return sink(protocol.Sink{Dataset: name}) }

// ToCache replaces a cache's records by the step's rows. Later steps read them from there.
func ToCache(name string) StepOption { return sink(protocol.Sink{Cache: name}) }

// MergeIntoCache is [ToCache], but keeps the records that no row replaces, and is not atomic.
func MergeIntoCache(name string) StepOption { return sink(protocol.Sink{Cache: name, Merge: true}) }

func sink(to protocol.Sink) StepOption {
	return stepOption(func(s *protocol.FlowStep) error { s.Sink = to; return nil })
}

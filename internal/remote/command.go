package remote

import (
	"cmp"
	"errors"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// IsPath reports whether a source or a sink stands for files.
func IsPath(name string) bool {
	return name != "" && !strings.HasPrefix(name, DatasetPrefix) && !strings.HasPrefix(name, CachePrefix)
}

// NewSubmission returns what a command asks of the cluster, but for the plugin. If its output is a
// file, that is the submitter's to write.
func NewSubmission(c cron.Command) (s Submission, err error) {
	s = Submission{
		Task:   c.Task,
		Arg:    protocol.Arg{Text: c.Arg},
		Input:  Input{Sources: c.Inputs, Left: c.Left, Options: c.Reading},
		Sink:   protocol.Sink{Merge: c.Merge},
		Near:   c.Near,
		Policy: c.Policy,
	}
	if name, ok := strings.CutPrefix(c.Output, DatasetPrefix); ok {
		s.Sink.Dataset, err = name, store.CheckName(name)
	} else if name, ok := strings.CutPrefix(c.Output, CachePrefix); ok {
		s.Sink.Cache = name
		_, _, err = cacheop.ParseName(name)
	}
	switch {
	case err != nil:
		return s, err
	case c.Merge && s.Sink.Cache == "":
		return s, ErrOutputMode
	case c.Near != nil && (c.Near.Cache == "" || c.Near.Key == nil):
		return s, errors.New("--near and --key go together")
	}
	return s, cmp.Or(c.Policy.Validate(), c.Reading.Validate())
}

// ErrOutputMode refuses a way to write that the sink does not have.
var ErrOutputMode = errors.New("--output-mode is replace, or merge with --output cache:NAME")

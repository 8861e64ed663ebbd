package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/cluster"
	"github.com/grid/grid/internal/sql/connector"
	"github.com/grid/grid/internal/store"
)

// maxCause bounds an error's text where it is stored.
const maxCause = 2000

var outageCodes = []cacheop.Code{cacheop.Unavailable, cacheop.Unknown, cacheop.Full, cacheop.Replaced}

// outage reports whether an error may pass by itself.
func outage(err error) bool {
	if failure, ok := errors.AsType[*cacheop.Failure](err); ok && slices.Contains(outageCodes, failure.Code) {
		return true
	}
	_, full := errors.AsType[cluster.ErrFull](err)
	return full || connector.Transient(err) || store.Unreachable(err) || errors.Is(err, bus.ErrClosed)
}

// lasting reports whether there is an error that another try would meet too.
func lasting(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !outage(err) && !errors.Is(err, store.ErrMoved)
}

// storeOutage makes an outage of whatever keeps the store from taking a write.
func storeOutage(err error) error {
	if err == nil || errors.Is(err, store.ErrMoved) {
		return err
	}
	return cacheop.AsFailure(err, cacheop.Unavailable)
}

func invalid(format string, args ...any) error {
	return cacheop.Failf(cacheop.Invalid, format, args...)
}

func errOver(job store.SQLJob) error {
	return invalid("job %s has %s; drop it and create it again", job.Name, strings.ToLower(job.State))
}

func errUnsettled(job store.SQLJob, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("job %s has stopped, but its last batch could not be finished: %w", job.Name, err)
}

// cause returns an error's text, fit to be stored.
func cause(err error) string {
	return strings.ToValidUTF8(fmt.Sprintf("%.*s", maxCause, err), "\uFFFD")
}

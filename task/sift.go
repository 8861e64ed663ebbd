package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/job"
)

// A draft holds back what is emitted for a record, so that a bad one leaves nothing behind.
type draft interface {
	Commit() error
	Discard()
}

// A rejecter takes a bad record, with its place for a message. Its error ends the job.
type rejecter func(place string, bad job.Reject) error

// A badRecord is a failure of the user's function that a [rejecter] is to be told of.
type badRecord struct{ error }

// sift is [readRecords] for a job that may pass over bad records: those that cannot be read, and
// those on which use fails.
func sift[Rec any](a *step.Attempt, j protocol.ReadJob, held draft, use func(Rec) error) (rejects protocol.Rejects, _ error) {
	yield := func(rec Rec) error {
		err := try(use, rec)
		if err == nil {
			return held.Commit()
		}
		if held.Discard(); a.Err() != nil || isOutage(err) {
			return err
		}
		return badRecord{err}
	}
	output := rowOutput[job.Reject]{format: block.Rows, form: formOf[job.Reject]("bad record")}
	part, err := output.write(filepath.Join(j.Desk.Temp, "rejects"), func(rows *rowWriter[job.Reject]) error {
		return readRecords(a, j, func(place string, bad job.Reject) error {
			rows.emit(bad)
			rejects.Add(protocol.Rejects{Count: 1, First: fmt.Sprintf("%s: %.1000s", place, bad.Error)})
			err := cmp.Or(rows.err, rejects.Within(j.MaxBad))
			if err != nil {
				a.At = nil // the error has its own place
			}
			return err
		}, yield)
	})
	if rejects.Spans = part.Spans; rejects.Count > 0 {
		a.Count(protocol.BadRecords, rejects.Count)
	}
	return rejects, err
}

func try[Rec any](use func(Rec) error, rec Rec) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w", r)
		default:
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	return use(rec)
}

// isOutage reports whether an error is known to be no fault of the record's.
func isOutage(err error) bool {
	_, socket := errors.AsType[*net.OpError](err)
	_, lookup := errors.AsType[*net.DNSError](err)
	request, web := errors.AsType[*url.Error](err)
	return socket || lookup || (web && request.Op != "parse") ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) ||
		cacheop.Has(err, cacheop.Unavailable) || cacheop.Has(err, cacheop.Unknown) || cacheop.Has(err, cacheop.Full)
}

package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/jobfile"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/record"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/job"
)

func checkRecord[Rec any]() error {
	if _, err := record.NewReader[Rec](); err != nil {
		return fmt.Errorf("record: %w", err)
	}
	return nil
}

// A cursor reads a job's input, and is the attempt's position while a record is being worked on.
type cursor[Rec any] struct {
	attempt *step.Attempt
	reader  *record.Reader[Rec]
	reject  rejecter // or nil
	span    *block.Span
}

func (c *cursor[Rec]) Source() (string, int64) { return c.span.Source, c.reader.Line() }
func (c *cursor[Rec]) Identity() string        { return fmt.Sprint(c.span.Ordinal, " ", c.reader.Line()) }
func (c *cursor[Rec]) String() string          { return fmt.Sprintf("%s:%d", c.span.Source, c.reader.Line()) }

// readRecords hands over a job's records. Without a rejecter, a bad one ends the job.
func readRecords[Rec any](a *step.Attempt, j protocol.ReadJob, reject rejecter, yield func(Rec) error) error {
	if j.Cache != nil {
		return readCache(a, j, reject, yield)
	}
	reader, err := record.NewReader[Rec]()
	if err != nil {
		return err
	}
	c := &cursor[Rec]{attempt: a, reader: reader, reject: reject}
	paths := make([]string, len(j.Spans))
	for i, span := range j.Spans {
		paths[i] = span.Path
	}
	left := j.Spans
	for file, err := range jobfile.OpenEach(paths) {
		if c.span, left = &left[0], left[1:]; err != nil {
			return c.unreadable(err)
		}
		if err := c.readSpan(file, yield); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor[Rec]) readSpan(file *os.File, yield func(Rec) error) error {
	defer file.Close() //nolint:errcheck // only read

	for _, b := range c.span.Blocks {
		if err := c.attempt.Err(); err != nil {
			return err
		}
		data := make([]byte, b.Size) // never reused: records alias it
		if err := b.Read(file, data); err != nil {
			return c.unreadable(err)
		}
		if err := c.readBlock(b, data, yield); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor[Rec]) readBlock(b block.Block, data []byte, yield func(Rec) error) error {
	c.attempt.At = c
	read := c.reader.Read
	if c.reject != nil {
		read = c.sift
	}
	err := read(c.span, b, data, yield)
	if _, malformed := errors.AsType[*record.Error](err); malformed {
		err = step.Permanent(err)
	} else if err != nil {
		return err
	}
	c.attempt.At = nil // a malformed record has said where it is
	return err
}

func (c *cursor[Rec]) sift(span *block.Span, b block.Block, data []byte, yield func(Rec) error) error {
	use := func(rec Rec) error {
		err := yield(rec)
		if bad, ok := errors.AsType[badRecord](err); ok {
			return c.reader.Bad(bad)
		}
		return err
	}
	return c.reader.Sift(span, b, data, use, func(fault *record.Error, text string) error {
		bad := job.Reject{Source: fault.Source, Line: fault.Line, Error: fault.Err.Error(), Record: text}
		return c.reject(fmt.Sprint(fault.Source, ":", fault.Line), bad)
	})
}

func (c *cursor[Rec]) unreadable(err error) error {
	err = fmt.Errorf("%s: %w", c.span.Source, err)
	if errors.Is(err, block.ErrChanged) || errors.Is(err, fs.ErrNotExist) {
		return step.Permanent(err)
	}
	return err
}

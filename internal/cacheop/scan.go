package cacheop

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/grid/grid/internal/viewfile"
)

// Pages yields the pages of one partition that a scan asks for. An error is the last thing yielded.
//
// Generic code ranges over it, so it must not be inlined. Go compiles a generic function in each
// package that uses it, and inlines this only in those that import cacheop. The copies then disagree
// on whether the loop's variables escape, and the one that is linked can write to a stack that has moved.
//
//go:noinline
func (s Scan) Pages(ctx context.Context, b Backend) iter.Seq2[viewfile.Page, error] {
	return func(yield func(viewfile.Page, error) bool) {
		if err := s.pages(ctx, b, yield); err != nil {
			yield(viewfile.Page{}, err)
		}
	}
}

func (s Scan) pages(ctx context.Context, b Backend, yield func(viewfile.Page, error) bool) error {
	defer s.abandon(ctx, b)
	for {
		reply, err := b.Call(ctx, &Call{Scan: &s})
		if err != nil {
			return err
		}
		if s.Cursor = reply.Cursor; reply.Snapshot != nil {
			return s.readSnapshot(ctx, *reply.Snapshot, yield)
		}
		if !yield(reply.Page, nil) || s.Cursor == (Cursor{}) {
			return nil
		}
	}
}

// abandon frees a cursor early. One that is not freed expires.
func (s *Scan) abandon(ctx context.Context, b Backend) {
	if s.Close = true; s.Cursor != (Cursor{}) {
		farewell(ctx, b, &Call{Scan: s})
	}
}

// farewell makes a call whose outcome does not matter, even if the context has ended.
func farewell(ctx context.Context, b Backend, call *Call) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = b.Call(ctx, call)
}

func (s *Scan) readSnapshot(ctx context.Context, snapshot viewfile.Snapshot, yield func(viewfile.Page, error) bool) error {
	reader, err := snapshot.Open()
	if err != nil {
		return err
	}
	defer reader.Close() //nolint:errcheck // only read
	for ctx.Err() == nil {
		page, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && (len(s.Fields) > 0 || !s.Filter.Empty()) {
			var sifted viewfile.Page
			err = s.SiftPage(&sifted, page)
			page = sifted
		}
		if err != nil || !yield(page, nil) {
			return err
		}
	}
	return context.Cause(ctx)
}

// SiftPage adds to a page what the scan wants of another.
func (s *Scan) SiftPage(into *viewfile.Page, page viewfile.Page) error {
	var record State
	for page.Next(&record) {
		if err := s.Sift(into, record); err != nil {
			return err
		}
	}
	return page.Err()
}

// Sift adds to a page what the scan wants of a live record.
func (s *Scan) Sift(into *viewfile.Page, record State) (err error) {
	if (s.Group != "" && !InGroup(record.Key, s.Group)) || !s.Filter.Match(record.Value) {
		return nil
	}
	if len(s.Fields) > 0 {
		var small [256]byte
		if record.Value, err = Select(small[:0], record.Value, s.Fields); err != nil {
			return err
		}
	}
	into.Append(&record)
	return nil
}

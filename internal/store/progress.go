package store

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/cron"
)

// Closed ticks move from a schedule's progress into a ring of pages, which bounds its history.
const (
	historyPrefix = "history."

	pageSize     = 25
	historyPages = 41 // one may be half replaced
)

type historyPage struct {
	Schedule string      `json:"schedule"` // its id
	Number   int         `json:"number"`
	Ticks    []cron.Tick `json:"ticks"`
}

func pageKey(key string, number int) string { return numbered(historyPrefix, key, number%historyPages) }

// SetProgress replaces an agenda's progress and returns the result, or else [ErrMoved].
// After any other error, it may have done so.
func (s *Store) SetProgress(ctx context.Context, a Agenda, p cron.Progress) (_ Agenda, err error) {
	g := &guard{progressPrefix + a.key, a.advanced}
	for ; len(p.Closed) > pageSize; p.Pages++ { // the newest stays, as its stretch may go on
		if _, err := put(ctx, s, pageKey(a.key, p.Pages), historyPage{a.ID, p.Pages, p.Closed[:pageSize]}, a.ID, g); err != nil {
			return a, err
		}
		p.Closed = p.Closed[pageSize:]
	}
	revision, err := put(ctx, s, g.key, p, a.ID, g)
	if err == nil {
		a.Progress, a.advanced = p, revision
	}
	return a, err
}

// Plan advances a schedule by what change does with its planner. change may be called again.
func (s *Store) Plan(ctx context.Context, name string, now time.Time, change func(cron.Planner) error) (Agenda, error) {
	for {
		a, err := s.Agenda(ctx, name)
		if err != nil {
			return a, err
		}
		p, err := a.Planner(now)
		if err == nil {
			err = change(p)
		}
		if err == nil {
			a, err = s.SetProgress(ctx, a, *p.Progress)
		}
		if !errors.Is(err, ErrMoved) {
			return a, err
		}
	}
}

// History returns the latest entries of a schedule's history, newest first. A limit of zero means all.
func (s *Store) History(ctx context.Context, a Agenda, limit int) ([]cron.Tick, error) {
	var earlier []cron.Tick
	ticks := a.Progress.History()
	enough := func() bool { // entries close out of order, so an older page may hold a newer one
		return limit > 0 && len(ticks) >= limit && ticks[limit-1].Number == a.Progress.Entries-int64(limit)+1
	}
	for n := a.Progress.Pages - 1; n >= 0 && !enough(); n-- {
		page, err := glance[historyPage](ctx, s, pageKey(a.key, n))
		if ignoreMissing(err) != nil {
			return nil, err
		}
		if page.Schedule != a.ID || page.Number != n {
			break
		}
		earlier = append(earlier, page.Ticks...)
		ticks = a.Progress.History(earlier...)
	}
	if limit > 0 && limit < len(ticks) {
		ticks = ticks[:limit]
	}
	return ticks, nil
}

// Progress returns a schedule's, which is empty if there is no such schedule.
func (s *Store) Progress(ctx context.Context, name string) (cron.Progress, error) {
	key, err := nameKey(progressPrefix, name)
	if err != nil {
		return cron.Progress{}, err
	}
	p, _, err := get[cron.Progress](ctx, s, key)
	return p, ignoreMissing(err)
}

func (s *Store) dropProgress(ctx context.Context, key string) error {
	return errors.Join(s.remove(ctx, progressPrefix+key), s.remove(ctx, historyPrefix+key+".*"))
}

// Clock returns the servers' time, which a client's may be far from, and a position for
// [Store.NextChange] that they have reached.
func (s *Store) Clock(ctx context.Context) (now time.Time, position uint64, err error) {
	err = retry(ctx, func(ctx context.Context) error {
		var info jetstream.StreamInfo
		err := command(ctx, insistent{s.nc}, "$JS.API.STREAM.INFO."+docStream, nil, &info)
		now, position = info.TimeStamp.UTC(), info.State.LastSeq
		return err
	})
	return now, position, err
}

// NextChange returns the first schedule that was written after a position, and the revision of that
// write, or [ErrNotFound]. A removal leaves no trace.
func (s *Store) NextChange(ctx context.Context, after uint64) (name string, revision uint64, err error) {
	var reply struct {
		Message struct {
			Subject  string `json:"subject"`
			Sequence uint64 `json:"seq"`
		} `json:"message"`
	}
	request := map[string]any{"seq": after + 1, "next_by_subj": docPrefix + cronPrefix + ">"}
	err = retry(ctx, func(ctx context.Context) error {
		return command(ctx, insistent{s.nc}, "$JS.API.STREAM.MSG.GET."+docStream, request, &reply)
	})
	if hasCode(err, jetstream.JSErrCodeMessageNotFound) {
		return "", 0, ErrNotFound
	} else if err != nil {
		return "", 0, err
	}
	subject := reply.Message.Subject
	decoded, err := base64.RawURLEncoding.DecodeString(subject[strings.LastIndexByte(subject, '.')+1:])
	return string(decoded), reply.Message.Sequence, err
}

// sweepProgress removes what is left of schedules whose removal was cut short.
func (s *Store) sweepProgress(ctx context.Context) error {
	begun, err := s.names(ctx, progressPrefix)
	if err != nil || len(begun) == 0 {
		return err
	}
	defined, err := s.names(ctx, schedulePrefix)
	for _, key := range begun {
		if _, found := slices.BinarySearch(defined, key); err == nil && !found {
			err = s.dropProgress(ctx, key)
		}
	}
	return err
}

package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

const (
	// MaxRuns is how many runs are kept. Each takes a few kilobytes of memory on three nodes.
	MaxRuns = 20_000

	// grace is how long an upload may take, and how stale a plugin's time of use may be.
	grace = 24 * time.Hour
)

// Sweep removes the runs that ended longer ago than the retention or are past [MaxRuns], the plugins
// without a name that have not been used for that long, and what nothing refers to, such as the
// upload of a client that was killed. Several nodes may sweep at once.
func (s *Store) Sweep(ctx context.Context, now time.Time, retention time.Duration) error {
	if err := s.sweepRuns(ctx, now.Add(-retention), MaxRuns); err != nil {
		return err
	}
	abandoned := now.Add(-grace)
	return errors.Join(s.sweepPlugins(ctx, abandoned.Add(-retention)), s.sweepSpecs(ctx, abandoned),
		s.sweepBlobs(ctx, abandoned), s.sweepChunks(ctx, abandoned), s.sweepProgress(ctx), s.sweepRemnants(ctx, now))
}

// sweepChunks removes what uploads that were killed, or that raced, have left in the object store.
func (s *Store) sweepChunks(ctx context.Context, cutoff time.Time) error {
	const prefix = "$O." + pluginBucket
	objects, err := s.subjects(ctx, pluginStream, prefix+".M.*")
	if err != nil {
		return err
	}
	chunks, err := s.subjects(ctx, pluginStream, prefix+".C.*")
	if err != nil {
		return err
	}
	for _, subject := range objects {
		var info jetstream.ObjectInfo
		data, _, err := s.readLeader(ctx, pluginStream, subject)
		if err := cmp.Or(err, json.Unmarshal(data, &info)); err != nil {
			return err
		}
		chunks = slices.DeleteFunc(chunks, func(chunk string) bool { return chunk == prefix+".C."+info.NUID })
	}
	stream, err := s.js.Stream(ctx, pluginStream)
	for _, subject := range chunks {
		var last *jetstream.RawStreamMsg
		if err == nil {
			last, err = stream.GetLastMsgForSubject(ctx, subject)
		}
		if err == nil && last.Time.Before(cutoff) {
			err = s.purge(ctx, pluginStream, subject)
		}
	}
	return err
}

func (s *Store) sweepPlugins(ctx context.Context, cutoff time.Time) error {
	plugins, err := s.Plugins(ctx)
	if err != nil {
		return err
	}
	plugins = slices.DeleteFunc(plugins, func(p protocol.Plugin) bool { return p.Used.After(cutoff) })
	if len(plugins) == 0 {
		return nil
	}
	needed, err := s.NeededPlugins(ctx)
	for _, p := range plugins {
		if err == nil && !needed[p.Binary.Hash] {
			err = s.RemovePlugin(ctx, p.Binary.Hash)
		}
	}
	return err
}

// NeededPlugins returns the hashes that have a name, a schedule or an unfinished run.
func (s *Store) NeededPlugins(ctx context.Context) (map[string]bool, error) {
	aliases, err := s.Aliases(ctx)
	if err != nil {
		return nil, err
	}
	schedules, err := s.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := s.Untidied(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := getEach[Record](ctx, s, runPrefix, ids)
	needed := map[string]bool{}
	for _, alias := range aliases {
		needed[alias.Hash] = true
	}
	for _, d := range schedules {
		needed[d.Plugin] = true
	}
	for _, run := range runs {
		needed[run.Plugin] = needed[run.Plugin] || !run.State.Over()
	}
	return needed, err
}

func (s *Store) sweepRuns(ctx context.Context, cutoff time.Time, keep int) error {
	ids, err := s.names(ctx, runPrefix)
	if err != nil {
		return err
	}
	untidied, err := s.Untidied(ctx)
	if err != nil {
		return err
	}
	awaited := s.awaitedRuns(ctx)
	for i, id := range ids {
		surplus := i < len(ids)-keep
		if slices.Contains(untidied, id) || (!surplus && ident.Time(id).After(cutoff)) {
			continue
		}
		record, err := glance[Record](ctx, s, runPrefix+id)
		if err == nil && record.State.Over() && (surplus || record.Finished.Before(cutoff)) && !awaited(record) && !slices.Contains(untidied, record.Flow) {
			err = s.dropRun(ctx, record)
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

// awaitedRuns returns a test for the runs, of those that exist by now, whose end a schedule may have
// yet to record. Without its record, such a run would be submitted again.
func (s *Store) awaitedRuns(ctx context.Context) func(Record) bool {
	known := map[string]cron.Progress{"": {}}
	return func(record Record) bool {
		p, ok := known[record.Schedule]
		if !ok {
			var err error
			if p, err = s.Progress(ctx, record.Schedule); err != nil {
				return true
			}
			known[record.Schedule] = p
		}
		return p.Awaits(record.ID)
	}
}

// dropRun removes a run that is tidied, its record last. Rows that went to a sink are not its own.
func (s *Store) dropRun(ctx context.Context, run Record) error {
	id := run.ID
	outcome, err := s.Outcome(ctx, id)
	if err == nil && outcome.Sink == (protocol.Sink{}) && len(outcome.Spans) > 0 {
		err = s.DropBlobs(ctx, id)
	}
	if err == nil || errors.Is(err, ErrNotFound) {
		err = errors.Join(s.remove(ctx, logPrefix+id+".*"), s.remove(ctx, outcomePrefix+id))
	}
	if err == nil && run.State != job.RunSucceeded {
		err = s.dropRecipe(ctx, id)
	}
	if err == nil && run.Timeline == nil {
		err = s.remove(ctx, timelinePrefix+id)
	}
	if err == nil && run.BadRecords > 0 {
		err = s.DropBlobs(ctx, RejectsOwner(id))
	}
	if err != nil {
		return err
	}
	return s.remove(ctx, runPrefix+id)
}

// sweepSpecs removes the specs without a record, whose submission was never acknowledged.
func (s *Store) sweepSpecs(ctx context.Context, cutoff time.Time) error {
	ids, err := s.Untidied(ctx)
	for _, id := range ids {
		if ident.Time(id).After(cutoff) {
			continue
		}
		if _, missing := s.Run(ctx, id); errors.Is(missing, ErrNotFound) {
			err = errors.Join(err, s.dropJournal(ctx, id))
		}
	}
	return err
}

func (s *Store) sweepBlobs(ctx context.Context, cutoff time.Time) error {
	owners, err := s.owners(ctx)
	if err != nil {
		return err
	}
	var used map[string]bool
	for owner := range owners {
		id, _, _ := strings.Cut(owner, "-")
		if !ident.Valid(id) || ident.Time(id).After(cutoff) {
			continue
		}
		if used == nil {
			if used, err = s.usedIDs(ctx); err != nil {
				return err
			}
		}
		if !used[id] {
			if err := s.DropBlobs(ctx, owner); err != nil {
				return err
			}
		}
	}
	return nil
}

// usedIDs returns the ids whose blobs are needed. Blobs pass from a run or a restore to a dataset,
// so it reads the datasets last and cannot miss them in between.
func (s *Store) usedIDs(ctx context.Context) (map[string]bool, error) {
	used := map[string]bool{}
	runs, err := s.names(ctx, runPrefix)
	if err != nil {
		return nil, err
	}
	for _, id := range runs {
		used[id] = true
	}
	specs, err := getAll[struct {
		Upload string `json:"upload"`
	}](ctx, s, specPrefix)
	if err != nil {
		return nil, err
	}
	for _, spec := range specs {
		used[spec.Upload] = true
	}
	objects, _, err := s.objects(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range objects.Changes {
		used[id] = true
	}
	stagings, err := s.Stagings(ctx)
	if err != nil {
		return nil, err
	}
	for _, st := range stagings {
		for _, owner := range st.Owners {
			used[owner] = true
		}
	}
	datasets, err := s.Datasets(ctx)
	for _, d := range datasets {
		used[d.Owner] = true
	}
	return used, err
}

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

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/protocol"
)

// Sweep removes the runs that ended before the cutoff, the plugins without a name that were last
// used before it, and blobs from before it that nothing refers to, such as the upload of a client
// that was killed. Several nodes may sweep at once.
func (s *Store) Sweep(ctx context.Context, cutoff time.Time) error {
	if err := s.sweepRuns(ctx, cutoff); err != nil {
		return err
	}
	return errors.Join(s.sweepBlobs(ctx, cutoff), s.sweepPlugins(ctx, cutoff), s.sweepChunks(ctx, cutoff), s.sweepRemnants(ctx, cutoff))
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

// NeededPlugins returns the hashes that have a name or an unfinished run.
func (s *Store) NeededPlugins(ctx context.Context) (map[string]bool, error) {
	aliases, err := s.Aliases(ctx)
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
	for _, run := range runs {
		needed[run.Plugin] = needed[run.Plugin] || !run.State.Over()
	}
	return needed, err
}

func (s *Store) sweepRuns(ctx context.Context, cutoff time.Time) error {
	ids, err := s.names(ctx, runPrefix)
	if err != nil {
		return err
	}
	specs, err := s.Untidied(ctx) // a spec without a record was never acknowledged
	if err != nil {
		return err
	}
	for _, id := range append(ids, specs...) {
		if ident.Time(id).After(cutoff) {
			continue
		}
		record, err := s.Run(ctx, id)
		if errors.Is(err, ErrNotFound) || (err == nil && record.State.Over() && record.Finished.Before(cutoff)) {
			err = errors.Join(s.dropJournal(ctx, id), s.remove(ctx, logPrefix+id+".*"), s.remove(ctx, outcomePrefix+id), s.remove(ctx, runPrefix+id))
		}
		if err != nil {
			return err
		}
	}
	return nil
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

// usedIDs returns the ids whose blobs are needed. Blobs pass from a run to a dataset, so it reads
// the runs first and cannot miss them in between.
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
	datasets, err := s.Datasets(ctx)
	for _, d := range datasets {
		used[d.Owner] = true
	}
	return used, err
}

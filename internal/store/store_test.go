package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/natstest"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *Store {
	s, err := Open(natstest.Start(t)(), 1)
	check(t, err)
	check(t, s.Ensure(t.Context()))
	check(t, s.Ensure(t.Context()))
	return s
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(data) // it never fails
	return data
}

func storeBlocks(t fataler, w *Writer, blocks ...[]byte) (spans []block.Span) {
	for i, data := range blocks {
		check(t, w.Add(&block.Span{}, block.Block{Size: len(data), Sum: block.Sum(data)}, data))
		if i%3 == 0 {
			spans = append(spans, w.Take()...)
		}
	}
	check(t, w.Close())
	return append(spans, w.Take()...)
}

func TestAnySpansReadBack(t *testing.T) {
	s := newStore(t)
	rapid.Check(t, func(t *rapid.T) {
		var blocks [][]byte
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 100, chunkSize - 1, chunkSize, chunkSize + 1}), 0, 5).Draw(t, "sizes") {
			blocks = append(blocks, noise(size))
		}
		owner := ident.New()
		var spans []block.Span
		var want, got [][]byte
		for _, span := range storeBlocks(t, s.NewWriter(t.Context(), owner), blocks...) {
			if n := len(span.Blocks); rapid.Bool().Draw(t, "read") {
				spans, want = append(spans, span), append(want, blocks[:n]...)
			}
			blocks = blocks[len(span.Blocks):]
		}
		for data, err := range s.Blocks(t.Context(), spans) {
			check(t, err)
			got = append(got, data)
		}
		if !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("read %d blocks that are not the %d written", len(got), len(want))
		}
		check(t, s.DropBlobs(t.Context(), owner))
	})
}

func readError(t *testing.T, s *Store, spans []block.Span) error {
	for _, err := range s.Blocks(t.Context(), spans) {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestReplacedDatasetFreesItsBlocks(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	var versions []Dataset
	for range 2 {
		d := Dataset{Name: "a.b >*", Owner: ident.New()}
		d.Spans = storeBlocks(t, s.NewWriter(ctx, d.Owner), noise(blobSize), noise(10))
		check(t, s.PutDataset(ctx, d))
		versions = append(versions, d)
	}
	if err := readError(t, s, versions[0].Spans); !errors.Is(err, ErrGone) {
		t.Errorf("reading the old version: %v", err)
	}
	d, err := s.Dataset(ctx, "a.b >*")
	check(t, errors.Join(err, readError(t, s, d.Spans)))
	if d.Spans[0].Blob == d.Spans[1].Blob {
		t.Error("a full blob was not followed by another")
	}
}

func newRun(t *testing.T, s *Store) (*protocol.Spec, *Claim) {
	spec := &protocol.Spec{ID: ident.New()}
	claim, err := s.CreateRun(t.Context(), spec, job.Run{ID: spec.ID, State: job.RunRunning}, "first")
	check(t, err)
	return spec, claim
}

func TestAdoptionFencesTheOldCoordinator(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	spec, old := newRun(t, s)
	large, err := codec.Marshal(noise(3 << 20))
	check(t, err)
	check(t, old.Journal(ctx, 0, JournalEntry{Results: []protocol.Result{{Value: large}}}))

	record, err := s.Run(ctx, spec.ID)
	check(t, err)
	adopted, err := s.Adopt(ctx, record, "second")
	check(t, err)
	_, late := s.Adopt(ctx, record, "third")
	_, again := s.CreateRun(ctx, spec, record.Run, "fourth")
	for i, err := range []error{
		late, again,
		old.Journal(ctx, 1, JournalEntry{}),
		old.Fix(ctx, protocol.Outcome{}),
		old.Finish(ctx, job.Run{State: job.RunFailed}),
	} {
		if !errors.Is(err, ErrFenced) {
			t.Errorf("write %d: got %v, want it fenced", i, err)
		}
	}
	entries := 0
	for entry, err := range adopted.Replay(ctx) {
		check(t, err)
		if entries++; !bytes.Equal(entry.Results[0].Value, large) {
			t.Error("the journal's entry has changed")
		}
	}
	if entries != 1 {
		t.Errorf("the journal has %d entries, want 1", entries)
	}
}

func TestSweepKeepsWhatIsNeeded(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	blocks := func(owner string) []block.Span { return storeBlocks(t, s.NewWriter(ctx, owner), noise(5)) }
	finish := func(dataset string) (id string, spans []block.Span) {
		spec, claim := newRun(t, s)
		spans = blocks(spec.ID)
		check(t, claim.Fix(ctx, protocol.Outcome{Spans: spans, Sink: protocol.Sink{Dataset: dataset}}))
		if dataset != "" {
			check(t, s.ReplaceDataset(ctx, Dataset{Name: dataset, Owner: spec.ID, Spans: spans}, ""))
		}
		check(t, claim.Finish(ctx, job.Run{ID: spec.ID, State: job.RunSucceeded, Finished: time.Now()}))
		spec.Sink.Dataset = dataset
		check(t, s.Tidy(ctx, spec, job.RunSucceeded))
		return spec.ID, spans
	}
	finished, rows := finish("")
	_, dataset := finish("kept")
	running, _ := newRun(t, s)
	partial, orphan := blocks(running.ID), blocks(ident.New())
	restoring := &Staging{ID: ident.New(), Owners: map[string]string{"d": ident.New()}}
	staged := blocks(restoring.Owners["d"])
	_, err := s.Advance(ctx, restoring, Filling)
	check(t, err)
	named, unnamed := fmt.Sprintf("%064d", 1), fmt.Sprintf("%064d", 2)
	for _, hash := range []string{named, unnamed} {
		check(t, s.PutPlugin(ctx, protocol.Plugin{Binary: protocol.Binary{Hash: hash}, Used: time.Now()}))
	}
	check(t, s.PutAlias(ctx, Alias{"name", named}))

	present := func() string {
		_, noRun := s.Run(ctx, finished)
		_, noUnnamed := s.Plugin(ctx, unnamed)
		_, noRunning := s.Run(ctx, running.ID)
		_, noNamed := s.Plugin(ctx, named)
		var there []bool
		for _, err := range []error{noRun, readError(t, s, rows), readError(t, s, orphan), noUnnamed,
			noRunning, readError(t, s, partial), readError(t, s, dataset), noNamed} {
			there = append(there, err == nil)
		}
		return fmt.Sprint(there)
	}
	check(t, s.Sweep(ctx, time.Now(), time.Hour))
	if got := present(); got != "[true true true true true true true true]" {
		t.Errorf("after sweeping what is old: %s", got)
	}
	check(t, s.Sweep(ctx, time.Now().Add(2*time.Hour), time.Hour))
	if got := present(); got != "[false false true true true true true true]" {
		t.Errorf("after the retention, within an upload's time: %s", got)
	}
	check(t, s.Sweep(ctx, time.Now().Add(grace+2*time.Hour), time.Hour))
	if got := present(); got != "[false false false false true true true true]" {
		t.Errorf("after sweeping everything: %s", got)
	}
	check(t, readError(t, s, staged))
}

func TestSweepKeepsTheLatestRuns(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	running, _ := newRun(t, s)
	ids := []string{running.ID}
	for range 4 {
		spec, claim := newRun(t, s)
		check(t, errors.Join(claim.Finish(ctx, job.Run{ID: spec.ID, State: job.RunFailed, Finished: time.Now()}), s.Tidy(ctx, spec, job.RunFailed)))
		ids = append(ids, spec.ID)
	}
	slices.Sort(ids)
	want := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id != running.ID && id < ids[3] })
	check(t, s.sweepRuns(ctx, time.Now().Add(-time.Hour), 2))
	if left, err := s.names(ctx, runPrefix); !slices.Equal(left, want) {
		t.Errorf("left are %v, %v; want %v", left, err, want)
	}
}

func TestSweepFinishesARetirement(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	ns, err := s.CreateNamespace(ctx, cacheop.Namespace{Name: "n", Partitions: 1}, nil)
	check(t, err)
	b, record := s.Bucket(ns, 0), cacheop.State{Key: "k", Value: []byte{1}}
	check(t, b.Commit(ctx, 0, []cacheop.Change{{Content: "old", State: record}, {Content: "new", State: record}}))
	if err := b.Commit(ctx, 1, []cacheop.Change{{Content: "stale", State: record}}); !errors.Is(err, ErrRefused) {
		t.Errorf("a write after the wrong sequence: %v", err)
	}
	unfinished := &remnant{Namespace: ns.ID, Partitions: 1, Content: "old", Since: time.Now()}
	_, err = put(ctx, s, unfinished.key(), unfinished, ns.ID, nil)
	check(t, errors.Join(err, s.Sweep(ctx, time.Now(), time.Hour)))

	left, err := b.Read(ctx, 0)
	retired, listErr := s.Retired(ctx)
	if len(left) != 1 || left[0].Content != "new" || !slices.Equal(retired, []string{"old"}) {
		t.Errorf("left are %v, %v; retired are %v, %v", left, err, retired, listErr)
	}
}

func TestFilesOfSeveralParts(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	for _, size := range []int{partSize, partSize + 1} {
		path := filepath.Join(t.TempDir(), "file")
		file, err := os.Create(path)
		check(t, err)
		check(t, errors.Join(s.PutFile(ctx, "h", bytes.NewReader(noise(size))), s.GetFile(ctx, "h", file), file.Close()))
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, noise(size)) {
			t.Errorf("a file of %d bytes came back with %d: %v", size, len(got), err)
		}
		check(t, s.RemoveFile(ctx, "h"))
	}
}

package coordinator

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/shuffle"
	"github.com/grid/grid/internal/store"
)

// Each result's value is how many mapper results there had been when it was made.
func TestJournalNeverPairsReducersWithLaterMapOutput(t *testing.T) {
	const jobs = 3
	random := rand.New(rand.NewPCG(3, 4))
	var book shuffleBook
	var replayed shuffleState
	var version, replayedVersion byte
	var writing *store.JournalEntry
	write := func() bool {
		if writing != nil {
			book.markSaved(*writing)
			replayed.apply(*writing)
			replayedVersion += byte(len(writing.Holders))
			for _, j := range finished(replayed.reduced) {
				if read := replayed.reduced[j].Value[0]; read != replayedVersion {
					t.Fatalf("reducer %d read version %d of the map output, which is at %d", j, read, replayedVersion)
				}
			}
		}
		entry, ok, _ := book.unsaved()
		if writing = nil; ok {
			writing = &entry
		}
		return ok
	}

	book.note(store.JournalEntry{Jobs: &protocol.JobList{Args: make([]codec.Raw, jobs)}})
	for range 1000 {
		result := []protocol.Result{{Index: random.IntN(jobs), Value: codec.Raw{version}}}
		switch n := random.IntN(10); {
		case n < 2:
			version++
			book.note(store.JournalEntry{Results: result, Holders: []string{"a"}})
		case n < 5:
			write()
		case book.ranges == nil:
			book.note(store.JournalEntry{Ranges: make([]shuffle.Range, jobs)})
		default:
			book.note(store.JournalEntry{Results: result})
		}
	}
	for write() {
	}
	if replayedVersion != version || !reflect.DeepEqual(replayed, book.shuffleState) {
		t.Errorf("the journal gives %+v, want %+v", replayed, book.shuffleState)
	}
}

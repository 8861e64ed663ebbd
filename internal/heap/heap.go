// Package heap paces the garbage collector of a process that streams bulk data.
//
// By default a heap may double between collections, which suits neither end of such a process's
// range: a tiny heap is collected every few megabytes, and one full of sort buffers takes twice
// their memory, although buffers without pointers cost nothing to collect. So the room for garbage
// follows what a collection has to scan instead.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// smallest is the heap size to which the runtime applies the percentage at the least.
const smallest = 4 << 20

// Pace leaves room for at least the given bytes of garbage between collections, from now on.
func Pace(room uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	live, scanned := max(samples[0].Value.Uint64(), smallest), samples[1].Value.Uint64()
	debug.SetGCPercent(int(100 * max(room, min(scanned, live), live/8) / live))

	// The next collection frees the sentinel, and so brings us back here.
	runtime.AddCleanup(new([32]byte), Pace, room)
}

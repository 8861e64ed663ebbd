package shuffle

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

const (
	maxSamples     = 64
	maxSampleKey   = 1 << 10
	maxSampleBytes = 2 << 10 // of all suffixes together
)

// A Sample is the start of a key, and stands for an equal share of the bytes
// of its Output. Samples are in key order, and each leaves out what it shares
// with the one before, so that long common prefixes cost little.
type Sample struct {
	Shared int    `json:"n,omitempty"`
	Suffix []byte `json:"s,omitempty"`
}

// A sampler picks the key at a random byte in each stride of a stream of
// unknown size. At fixed places, like files would all give the same quantiles.
type sampler struct {
	keys   [][]byte // one for each stride so far
	stride int64
	next   int64 // the byte to pick
}

func newSampler() sampler { return sampler{stride: 1} }

// take is told that key owns the bytes from next up to end.
func (s *sampler) take(key []byte, end int64) {
	key = bytes.Clone(key[:min(len(key), maxSampleKey)])
	for s.next < end {
		if s.keys = append(s.keys, key); len(s.keys) == 4*maxSamples {
			s.keys = thin(s.keys, len(s.keys)/2)
			s.stride *= 2
		}
		s.next = int64(len(s.keys))*s.stride + rand.Int64N(s.stride)
	}
}

// thin keeps a random key from each of n equal parts of keys.
func thin(keys [][]byte, n int) [][]byte {
	if len(keys) <= n {
		return keys
	}
	for i := range n {
		keys[i] = keys[(i*len(keys)+rand.IntN(len(keys)))/n]
	}
	clear(keys[n:])
	return keys[:n]
}

func (s *sampler) samples() []Sample {
	slices.SortFunc(s.keys, bytes.Compare)
	keys := thin(s.keys, maxSamples)
	for detail := maxSampleKey; ; detail /= 2 {
		if samples, size := abridge(keys, detail); size <= maxSampleBytes {
			return samples
		}
	}
}

// abridge cuts each key detail bytes after it parts from its neighbours. Where
// those common prefixes are themselves too much, less detail shortens them too.
func abridge(keys [][]byte, detail int) (samples []Sample, size int) {
	var previous []byte
	for i, key := range keys {
		common := sharedSize(key, previous)
		if i+1 < len(keys) {
			common = max(common, sharedSize(key, keys[i+1]))
		}
		key = key[:min(len(key), common+detail, maxSampleKey/8*detail)]
		shared := sharedSize(key, previous)
		samples = append(samples, Sample{shared, append([]byte(nil), key[shared:]...)})
		size += len(key) - shared
		previous = key
	}
	return samples, size
}

// Splitters returns at most n-1 strictly increasing, non-empty keys that cut
// the outputs into ranges of about equal bytes. A key too heavy for one range
// gets a range to itself, and the ranges after it share what is left.
func Splitters(outputs []Output, n int) [][]byte {
	keys, left := weigh(outputs)
	var splitters [][]byte
	var filled float64 // of the range that is still open
	for _, k := range keys {
		ranges := n - len(splitters)
		if ranges > 1 && filled > 0 && filled+k.bytes/2 > left/float64(ranges) {
			splitters = append(splitters, k.key)
			left, filled = left-filled, 0
		}
		filled += k.bytes
	}
	return splitters
}

type weightedKey struct {
	key   []byte
	bytes float64
}

// weigh returns the distinct sampled keys in order, and their total weight.
func weigh(outputs []Output) (keys []weightedKey, total float64) {
	var all []weightedKey
	for _, out := range outputs {
		var key []byte
		for _, sample := range out.Samples {
			// Outputs come from another process, so Shared is not trusted.
			key = slices.Concat(key[:max(0, min(sample.Shared, len(key)))], sample.Suffix)
			all = append(all, weightedKey{key, float64(out.Bytes) / float64(len(out.Samples))})
		}
	}
	slices.SortFunc(all, func(x, y weightedKey) int { return bytes.Compare(x.key, y.key) })
	for _, k := range all {
		total += k.bytes
		if last := len(keys) - 1; last >= 0 && bytes.Equal(keys[last].key, k.key) {
			keys[last].bytes += k.bytes
		} else {
			keys = append(keys, k)
		}
	}
	return keys, total
}

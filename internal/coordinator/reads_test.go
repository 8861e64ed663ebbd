package coordinator

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/grid/grid/internal/block"
)

func listBlocks(spans []block.Span) (list []string) {
	for _, span := range spans {
		for _, b := range span.Blocks {
			list = append(list, fmt.Sprint(span.Source, b))
		}
	}
	return list
}

func TestDivideKeepsEveryBlockInOrderAndInPlace(t *testing.T) {
	place := func(span block.Span) []string { return []string{span.Blob} }
	rapid.Check(t, func(t *rapid.T) {
		var input []block.Span
		for i, sizes := range rapid.SliceOf(rapid.SliceOfN(rapid.IntRange(1, 100), 1, 20)).Draw(t, "sizes") {
			span := block.Span{Source: fmt.Sprint(i), Blob: rapid.SampledFrom([]string{"a", "a", "a", "b"}).Draw(t, "blob")}
			for line, size := range sizes {
				span.Blocks = append(span.Blocks, block.Block{Size: size, Line: int64(line)})
			}
			input = append(input, span)
		}
		n := rapid.IntRange(1, 20).Draw(t, "jobs")

		var joined []block.Span
		for _, share := range divide(input, n, place) {
			if size := block.Size(share.spans); size == 0 || size > block.Size(input)/int64(n)+101 {
				t.Fatalf("a share of %d bytes, of %d in %d", size, block.Size(input), n)
			}
			for _, span := range share.spans {
				if !slices.Equal(place(span), share.nodes) {
					t.Fatalf("a span on %v is mapped on %v", place(span), share.nodes)
				}
			}
			joined = append(joined, share.spans...)
		}
		if got, want := listBlocks(joined), listBlocks(input); !slices.Equal(got, want) {
			t.Fatalf("got blocks %v, want %v", got, want)
		}
	})
}

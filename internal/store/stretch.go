package store

import (
	"context"
	"fmt"
	"iter"
	"os"

	"github.com/grid/grid/internal/block"
)

// A Stretch is spans that lie back to back in one blob, and so can be fetched at once.
// Many small files share a chunk, which would otherwise be fetched for each.
type Stretch struct {
	Blob         string
	Offset, Size int64
	Spans        []block.Span // part of the slice given to Stretches
}

// Stretches groups the stored ones among the spans.
func Stretches(spans []block.Span) []Stretch {
	var stretches []Stretch
	for i := 0; i < len(spans); {
		first := i
		st := Stretch{Blob: spans[i].Blob, Offset: spans[i].Blocks[0].Offset}
		for ; i < len(spans) && spans[i].Blob == st.Blob && spans[i].Blocks[0].Offset == st.Offset+st.Size; i++ {
			st.Size += spans[i].Size()
		}
		if st.Spans = spans[first:i]; st.Blob != "" {
			stretches = append(stretches, st)
		}
	}
	return stretches
}

// Blocks yields the checked bytes of each block of stored spans.
func (s *Store) Blocks(ctx context.Context, spans []block.Span) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, st := range Stretches(spans) {
			data, err := s.readBlob(ctx, st.Blob, st.Offset, st.Size)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, span := range st.Spans {
				for _, b := range span.Blocks {
					content := data[b.Offset-st.Offset:][:b.Size]
					if err := b.Check(content); !yield(content, err) || err != nil {
						return
					}
				}
			}
		}
	}
}

// Localize copies the stored ones among the spans into a new file, and points them at it.
func (s *Store) Localize(ctx context.Context, spans []block.Span, path string) error {
	stretches := Stretches(spans)
	if len(stretches) == 0 {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // each block is checked when it is read

	var base int64
	for _, st := range stretches {
		err := s.Fetch(ctx, st.Blob, st.Offset, st.Size, func(at int64, piece []byte) error {
			_, err := file.WriteAt(piece, base+at)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", st.Spans[0].Source, err)
		}
		for i := range st.Spans {
			relocate(&st.Spans[i], path, base-st.Offset)
		}
		base += st.Size
	}
	return nil
}

func relocate(span *block.Span, path string, shift int64) {
	span.Blob, span.Path = "", path
	for i := range span.Blocks {
		span.Blocks[i].Offset += shift
	}
}

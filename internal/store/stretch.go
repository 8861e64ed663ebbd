package store

import (
	"context"
	"fmt"
	"iter"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/jobfile"
)

// A stretch is spans that lie back to back in one blob, and so can be fetched at once.
// Many small files share a chunk, which would otherwise be fetched for each.
type stretch struct {
	blob         string
	data         []byte // of a span that carries its own
	offset, size int64
	spans        []block.Span // part of the slice given to stretches
}

// stretches groups the spans that are not in files.
func stretches(spans []block.Span) (all []stretch) {
	for i := 0; i < len(spans); {
		first := i
		st := stretch{blob: spans[i].Blob, data: spans[i].Data, offset: spans[i].Blocks[0].Offset, size: spans[i].Size()}
		for i++; i < len(spans) && st.blob != "" && spans[i].Blob == st.blob && spans[i].Blocks[0].Offset == st.offset+st.size; i++ {
			st.size += spans[i].Size()
		}
		if st.spans = spans[first:i]; spans[first].Path == "" {
			all = append(all, st)
		}
	}
	return all
}

// fetchStretch is fetch for a stretch.
func (s *Store) fetchStretch(ctx context.Context, st stretch, take func(at int64, piece []byte) error) error {
	if st.blob == "" {
		return take(0, st.data)
	}
	return s.fetch(ctx, st.blob, st.offset, st.size, take)
}

// Blocks yields the checked bytes of each block of stored spans.
func (s *Store) Blocks(ctx context.Context, spans []block.Span) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, st := range stretches(spans) {
			data := make([]byte, st.size)
			if err := s.fetchStretch(ctx, st, copyTo(data)); err != nil {
				yield(nil, err)
				return
			}
			for _, span := range st.spans {
				for _, b := range span.Blocks {
					content := data[b.Offset-st.offset:][:b.Size]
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
	stored := stretches(spans)
	if len(stored) == 0 {
		return nil
	}
	file, err := jobfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // each block is checked when it is read

	var base int64
	for _, st := range stored {
		err := s.fetchStretch(ctx, st, func(at int64, piece []byte) error {
			_, err := file.WriteAt(piece, base+at)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", st.spans[0].Source, err)
		}
		for i := range st.spans {
			relocate(&st.spans[i], path, base-st.offset)
		}
		base += st.size
	}
	return nil
}

func relocate(span *block.Span, path string, shift int64) {
	span.Blob, span.Data, span.Path = "", nil, path
	for i := range span.Blocks {
		span.Blocks[i].Offset += shift
	}
}

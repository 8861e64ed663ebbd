package duck

import "iter"

// Pages returns rows that are in memory as [DB.Feed] takes them.
func Pages(pages ...[]byte) func() iter.Seq2[[]byte, error] {
	return func() iter.Seq2[[]byte, error] {
		return func(yield func([]byte, error) bool) {
			for i := 0; i < len(pages) && yield(pages[i], nil); i++ {
			}
		}
	}
}

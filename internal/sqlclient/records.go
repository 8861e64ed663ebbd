package sqlclient

import (
	"context"
	"iter"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/lex"
)

type stored struct {
	Entry      string `json:"_entry"`
	Generation uint64 `json:"_generation"`
	Expires    int64  `json:"_expires"`
	Record     []byte `json:"_record"`
}

// Records yields the records of a cache that a query chooses, whose text is what follows WHERE.
// It is not inlined, for the same reason as cacheop.Scan.Pages.
//
//go:noinline
func Records(ctx context.Context, b cacheop.Backend, cache *cacheop.Info, q cacheop.Query) iter.Seq2[cacheop.State, error] {
	// The caller's text has a line of its own, since an error quotes the line that it is in.
	q.Text = "SELECT _entry, _generation, _expires, _record FROM " + table(cache) + where(q.Text) + "\n" + q.Text
	return func(yield func(cacheop.State, error) bool) {
		for r, err := range Decode[stored](Run(ctx, b, q)) {
			if !yield(cacheop.State{Key: r.Entry, Generation: r.Generation, Expires: r.Expires, Value: r.Record}, err) {
				return
			}
		}
	}
}

func table(cache *cacheop.Info) string {
	namespace := cache.Namespace.Name
	return column.Quote(namespace) + "." + column.Quote(strings.TrimPrefix(cache.Name, namespace+"."))
}

// where returns the keyword, unless the text has it already or has no condition.
func where(text string) string {
	switch lex.Verb(text) {
	case "", "WHERE", "ORDER", "LIMIT":
		return ""
	}
	return " WHERE"
}

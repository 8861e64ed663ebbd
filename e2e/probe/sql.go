package probe

import (
	"context"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/task"
)

// Cities looks cities up by SQL, in a cache whose Go type it does not have.
var Cities = task.Func("cities", func(ctx context.Context, above int) (names []string, _ error) {
	const statement = "SELECT name FROM city WHERE people > ? ORDER BY name"
	for name, err := range cache.Query[string](ctx, cache.CatalogOf(ctx), statement, above, cache.Local()) {
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
})

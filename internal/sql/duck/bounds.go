package duck

import (
	"context"
	"fmt"
	"strings"

	"github.com/grid/grid/internal/limit"
)

// DuckDB's memory limit does not cover single values, so one slip such as SELECT range(1e10) could
// end the process. These macros hide the functions that make a large value from a small number.
var (
	bounded = fmt.Sprintf(`grid_bounded(size, value) AS CASE WHEN size > %d
		THEN error('a list or string would be past the limit of %[1]d elements; for as many rows, call the function in FROM') ELSE value END`,
		limit.Elements)

	boundedFunctions = map[string]string{
		"range generate_series": `(b) AS f(grid_bounded(b::DOUBLE, b)), (a, b) AS f(a, grid_bounded(b::DOUBLE - a::DOUBLE, b)),
			(a BIGINT, b BIGINT, step BIGINT) AS f(a, grid_bounded((b::DOUBLE - a) / nullif(step, 0), b), step),
			(a, b, step INTERVAL) AS f(a, b, grid_bounded((epoch(b::TIMESTAMP) - epoch(a::TIMESTAMP)) / nullif(epoch(step), 0), step)),
			(a, b, step) AS f(a, b, step)`,
		"repeat":                   `(s, n) AS f(s, grid_bounded(n::DOUBLE * strlen(s::VARCHAR), n))`,
		"lpad rpad":                `(s, n, fill) AS f(s, grid_bounded(n::DOUBLE, n), fill)`,
		"list_resize array_resize": `(l, n) AS f(l, grid_bounded(n::DOUBLE, n)), (l, n, fill) AS f(l, grid_bounded(n::DOUBLE, n), fill)`,
	}
)

func (c *Conn) boundFunctions() error {
	macros := []string{bounded}
	for names, overloads := range boundedFunctions {
		for name := range strings.FieldsSeq(names) {
			macros = append(macros, name+strings.ReplaceAll(overloads, " f(", " system.main."+name+"("))
		}
	}
	for _, macro := range macros {
		if err := c.Exec(context.Background(), "CREATE MACRO "+macro, nil); err != nil {
			return err
		}
	}
	return nil
}

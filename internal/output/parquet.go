package output

import (
	"io"

	"github.com/grid/grid/internal/parquet"
)

func writeParquet(out io.Writer, rows Rows) error {
	var schema parquet.Survey
	if err := eachRow(rows, schema.Add, func() error { return nil }); err != nil {
		return err
	}
	w, err := parquet.NewWriter(out, &schema)
	if err != nil {
		return err
	}
	if err := eachRow(rows, w.Add, w.Spill); err != nil {
		return err
	}
	return w.Close()
}

package client

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/remote"
)

// Input is where records come from. The fields after Reader are gridctl's flags of those names,
// and can be left out unless an error asks for one.
type Input struct {
	Sources []string  // files, folders, globs, "dataset:NAME" and "cache:NAME"
	Reader  io.Reader // read after them, if set
	Right   []string  // the second input of a task.Join; Sources and Reader are its first

	Format    string // "lines", "csv", "tsv", "jsonl", "json" or "parquet"
	Delimiter rune
	Encoding  string
	Decimal   string // "point" or "comma"
	DateOrder string // "dmy" or "mdy"
}

// From returns the input of the given sources.
func From(sources ...string) Input { return Input{Sources: sources} }

// Sides returns the input of a task.Join with one source on each side.
func Sides(left, right string) Input { return Input{Sources: []string{left}, Right: []string{right}} }

func (in Input) remote() remote.Input {
	sources := in.Sources
	if in.Reader != nil {
		sources = append(sources[:len(sources):len(sources)], input.Stdin)
	}
	left := 0
	if len(in.Right) > 0 {
		left, sources = cmp.Or(len(sources), -1), slices.Concat(sources, in.Right)
	}
	return remote.Input{Sources: sources, Left: left, Stdin: in.Reader, Options: input.Options{
		Format:    block.Format(in.Format),
		Delimiter: in.Delimiter,
		Encoding:  in.Encoding,
		Decimal:   block.Decimal(in.Decimal),
		DateOrder: block.DateOrder(in.DateOrder),
	}}
}

// PutDataset stores the input as a dataset, in place of any other of that name.
func (c *Client) PutDataset(ctx context.Context, name string, in Input) error {
	return c.conn.PutDataset(ctx, name, in.remote())
}

// RemoveDataset deletes a dataset, or returns [ErrNotFound].
func (c *Client) RemoveDataset(ctx context.Context, name string) error {
	return c.conn.Store.RemoveDataset(ctx, name)
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/store"
	"github.com/grid/grid/internal/terminal"
)

func (g *globals) datasetCommand() *cobra.Command {
	return group("dataset", "Store, list, print and remove datasets",
		g.datasetPutCommand(), g.datasetListCommand(), g.datasetCatCommand(), g.datasetRemoveCommand())
}

// datasetName accepts a name also as --input spells it.
func datasetName(arg string) string { return strings.TrimPrefix(arg, remote.DatasetPrefix) }

func (g *globals) datasetPutCommand() *cobra.Command {
	var in remote.Input
	cmd := &cobra.Command{
		Use:     "put NAME SOURCE...",
		Short:   "Store files, folders, globs or - as a dataset, in place of any other of that name",
		Example: "  gridctl dataset put logs 'logs/*.gz'\n  gridctl submit ./words --input dataset:logs",
		Args:    cobra.MinimumNArgs(2),
		PreRunE: func(*cobra.Command, []string) error { return usage(in.Options.Validate()) },
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			bar := newProgress()
			defer bar.clear()
			in.Sources = args[1:]
			bar.watchInput(ctx, &in)
			return conn.PutDataset(ctx, datasetName(args[0]), in)
		}),
	}
	inputFlags(cmd.Flags(), &in)
	return cmd
}

type datasetRow struct {
	Name    string    `json:"name"`
	Format  string    `json:"format"`
	Size    int64     `json:"size"`
	Created time.Time `json:"created"`
}

func newDatasetRow(d store.Dataset) datasetRow {
	var formats []string
	for _, span := range d.Spans {
		if format := string(span.Layout.Format); !slices.Contains(formats, format) {
			formats = append(formats, format)
		}
	}
	return datasetRow{d.Name, strings.Join(formats, ","), block.Size(d.Spans), d.Created}
}

type datasetSummary struct {
	Name    string `json:"name"`
	Format  string `json:"format"`
	Size    string `json:"size"`
	Created string `json:"created"`
}

func summarizeDataset(r datasetRow) datasetSummary {
	return datasetSummary{r.Name, r.Format, humanize.IBytes(uint64(r.Size)), localTime(r.Created)}
}

func (g *globals) datasetListCommand() *cobra.Command {
	return listCommand(g, "dataset", "List the datasets", summarizeDataset, func(ctx context.Context, conn *remote.Conn) ([]datasetRow, error) {
		datasets, err := conn.Store.Datasets(ctx)
		rows := make([]datasetRow, len(datasets))
		for i, d := range datasets {
			rows[i] = newDatasetRow(d)
		}
		return rows, err
	})
}

func (g *globals) datasetCatCommand() *cobra.Command {
	var p printer
	cmd := &cobra.Command{
		Use:     "cat NAME",
		Short:   "Print a dataset: text files as they are, Parquet and a task's output as rows",
		Example: "  gridctl dataset cat counts --format csv",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error { return p.check() },
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			d, err := conn.Store.Dataset(ctx, datasetName(args[0]))
			if err != nil {
				return err
			}
			return p.dataset(d.Name, d.Spans, conn.Store.Blocks(ctx, d.Spans))
		}),
	}
	p.fileFlag(cmd.Flags())
	p.formatFlags(cmd.Flags())
	return cmd
}

func (p *printer) dataset(name string, spans []block.Span, blocks output.Rows) error {
	isText := func(s block.Span) bool { return s.Layout.Format.Text() }
	switch {
	case !slices.ContainsFunc(spans, isText):
		return p.data(blocks, false)
	case slices.ContainsFunc(spans, func(s block.Span) bool { return !isText(s) }):
		return fmt.Errorf("dataset %q holds both text and rows, which cannot be printed together; store them as two datasets", name)
	case p.opts.Format != "" && p.opts.Format != output.Text:
		return fmt.Errorf("dataset %q holds files, which are printed as they are; leave out --format", name)
	case p.opts.For(p.file, false).Format == output.Parquet:
		return fmt.Errorf("dataset %q holds text, which is printed as it is; give the file another extension", name)
	}
	return p.write(func(w io.Writer) error {
		guard := terminal.Text.Guard(w)
		return cmp.Or(writeText(guard, spans, blocks), guard.Close())
	})
}

// writeText copies the blocks of files. It adds the newline that a file lacks, if another follows.
func writeText(w io.Writer, spans []block.Span, blocks output.Rows) error {
	var newlines []byte
	for _, span := range spans {
		newlines = append(newlines, slices.Repeat([]byte{span.Layout.Newline()}, len(span.Blocks))...)
	}
	for data, err := range blocks {
		if err != nil {
			return err
		}
		if len(newlines) > 1 && data[len(data)-1] != newlines[0] {
			data = append(slices.Clip(data), newlines[0])
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
		newlines = newlines[1:]
	}
	return nil
}

func (g *globals) datasetRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Delete a dataset",
		Example: "  gridctl dataset remove logs",
		Args:    cobra.ExactArgs(1),
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, args []string) error {
			return conn.Store.RemoveDataset(ctx, datasetName(args[0]))
		}),
	}
}

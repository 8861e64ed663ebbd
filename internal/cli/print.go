package cli

import (
	"cmp"
	"context"
	"io"
	"iter"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/terminal"
)

// A printer writes rows where and how the flags say.
type printer struct {
	file string // empty for standard output
	opts output.Options
}

func (p *printer) formatFlags(flags *pflag.FlagSet) {
	flags.Func("format", "`table|json|jsonl|csv|tsv|text|parquet`", func(name string) (err error) {
		p.opts.Format, err = output.ParseFormat(name)
		return err
	})
	flags.BoolVar(&p.opts.Raw, "raw", false, "in CSV and TSV, leave alone text that a spreadsheet would run as a formula")
}

func (p *printer) fileFlag(flags *pflag.FlagSet) {
	flags.StringVarP(&p.file, "output", "o", "", "`file` to write, whose extension picks the format")
}

// check refuses, before any work is done, a file that could not be written.
func (p *printer) check() error {
	if p.file == "-" {
		p.file = ""
	}
	if p.file == "" {
		return p.checkTerminal()
	}
	if !remote.IsPath(p.file) {
		return usagef("only submit can write a dataset or a cache; name a file")
	}
	return output.CheckFile(p.file)
}

func (p *printer) checkTerminal() error {
	if p.opts.Format == output.Parquet && isTerminal(os.Stdout) {
		return usage(output.ErrBinary)
	}
	return nil
}

// write hands the destination to a writer of bytes. A file appears whole or not at all.
func (p *printer) write(write func(io.Writer) error) error {
	if p.file == "" {
		if err := p.checkTerminal(); err != nil {
			return err
		}
		return write(os.Stdout)
	}
	return output.WriteFile(p.file, write)
}

func (p *printer) data(rows output.Rows, single bool) error {
	return p.write(func(w io.Writer) error { return output.Write(w, rows, p.opts.For(p.file, single)) })
}

func (p *printer) stream(rows iter.Seq2[recordRow, error]) error {
	return p.write(func(w io.Writer) error { return output.Stream(w, rows, p.opts.For(p.file, false)) })
}

func printValue[T any](p *printer, value T) error { return p.data(output.Of([]T{value}), true) }

// forPeople reports whether a listing is read by a person, who prefers short values to exact ones.
func (p *printer) forPeople() bool {
	return p.opts.Format == output.Table || (p.opts.Format == "" && isTerminal(os.Stdout))
}

// list prints things of the cluster's: for people a table of their summaries, otherwise all of them.
func list[T, Summary any](p *printer, items []T, summarize func(T) Summary) error {
	if !p.forPeople() {
		return p.data(output.Of(items), false)
	}
	summaries := make([]Summary, len(items))
	for i, item := range items {
		summaries[i] = summarize(item)
	}
	return output.Write(os.Stdout, output.Of(summaries), output.Options{Format: output.Table})
}

// listCommand returns the list command of a group.
func listCommand[T, Summary any](g *globals, parent, short string, summarize func(T) Summary, fetch func(context.Context, *remote.Conn) ([]T, error)) *cobra.Command {
	var p printer
	cmd := &cobra.Command{
		Use:     "list",
		Short:   short,
		Example: "  gridctl " + parent + " list --format json",
		Args:    cobra.NoArgs,
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, _ []string) error {
			items, err := fetch(ctx, conn)
			if err != nil {
				return err
			}
			return list(&p, items, summarize)
		}),
	}
	p.formatFlags(cmd.Flags())
	return cmd
}

func isTerminal(f *os.File) bool { return terminal.Is(f) }

// printable escapes users' text in a message. That may reach a terminal by way of a pipe or a log.
func printable(text string) string { return terminal.Escape(text) }

// printExact writes data to standard output as it is, unless that is a terminal.
func printExact(style terminal.Style, data []byte) error {
	w := style.Guard(os.Stdout)
	_, err := w.Write(data)
	return cmp.Or(err, w.Close())
}

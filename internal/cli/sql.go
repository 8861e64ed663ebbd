package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/sqlclient"
	"github.com/grid/grid/internal/terminal"
)

// maxScript is the size in bytes of the largest script, which is held in memory.
const maxScript = 1 << 30

type sqlOptions struct {
	query   cacheop.Query // all but its text
	file    string
	printer printer

	interactive bool
	script      []sqlclient.Statement
}

func (g *globals) sqlCommand() *cobra.Command {
	o := &sqlOptions{}
	cmd := &cobra.Command{
		Use:   "sql [STATEMENT]",
		Short: "Run SQL on the caches: a statement, a script or a shell",
		Long: "Run SQL on the caches. Statements are separated by semicolons, and the first error ends them.\n" +
			"Without STATEMENT or --file they come from standard input, or on a terminal from a shell.",
		Example: "  gridctl sql 'SELECT name FROM person WHERE salary > ?' --arg 1000\n" +
			"  gridctl sql --file report.sql --output report.csv\n  gridctl sql",
		Args:    statementArgs,
		PreRunE: func(cmd *cobra.Command, args []string) error { return o.prepare(cmd.Context(), args) },
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, _ []string) error {
			if o.interactive {
				return runShell(ctx, o.session(conn, os.Stdout))
			}
			return o.printer.write(func(w io.Writer) error { return o.runScript(ctx, o.session(conn, w)) })
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.file, "file", "f", "", "`file` that holds the statements, or -")
	flags.Func("arg", "value of the next parameter, ? or $1: JSON, or else plain `text` (repeatable)", o.bind)
	preferFlag(flags, &o.query.Prefer)
	flags.BoolVar(&o.query.Local, "local", false, "read only the partitions that the connected node owns")
	flags.DurationVar(&o.query.Timeout, "timeout", limit.QueryTime, "stop a statement that takes longer")
	o.printer.fileFlag(flags)
	o.printer.formatFlags(flags)
	return cmd
}

func statementArgs(_ *cobra.Command, args []string) error {
	switch {
	case len(args) > 1:
		return fmt.Errorf("unexpected argument %q: put the whole statement in quotes", args[1])
	case len(args) == 1 && strings.HasSuffix(args[0], ".sql") && !strings.Contains(args[0], " "):
		return fmt.Errorf("to run a script, give --file %s", args[0])
	}
	return nil
}

// bind leaves a JSON object as text, which is how SQL takes one.
func (o *sqlOptions) bind(text string) error {
	if !json.Valid([]byte(text)) || strings.HasPrefix(strings.TrimSpace(text), "{") {
		return sqlclient.Bind(&o.query, "", text)
	}
	value, err := codec.FromJSON[codec.Raw]([]byte(text))
	return cmp.Or(err, sqlclient.Bind(&o.query, "", value))
}

// prepare finds the statements, before any node is started for them.
func (o *sqlOptions) prepare(ctx context.Context, args []string) error {
	o.interactive = len(args) == 0 && o.file == "" && isTerminal(os.Stdin) && isTerminal(os.Stdout)
	switch err := o.printer.check(); {
	case err != nil:
		return err
	case o.query.Timeout <= 0:
		return usagef("--timeout must be positive")
	case o.interactive && (o.printer.file != "" || o.query.Args != nil):
		return usagef("--output and --arg need a statement or --file")
	case o.interactive:
		return nil
	}
	text, err := o.readScript(ctx, args)
	if err != nil {
		return err
	}
	o.script = slices.Collect(sqlclient.Split(text))
	switch {
	case len(o.script) == 0 && o.file == "":
		return usagef("give a statement, as the argument, with --file or on standard input")
	case o.query.Args != nil && len(sqlclient.Parameters(text)) == 0:
		return usagef("--arg is for a statement with a parameter, ? or $1")
	}
	return nil
}

func (o *sqlOptions) readScript(ctx context.Context, args []string) (text string, err error) {
	switch {
	case len(args) > 0 && o.file != "":
		return "", usagef("give a statement or --file, not both")
	case len(args) > 0:
		text = args[0]
	default:
		text, err = readUpTo(ctx, cmp.Or(o.file, input.Stdin), maxScript)
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("%s: this is not UTF-8 text; save it as UTF-8", o.place(number))
		}
	}
	return text, err
}

func (o *sqlOptions) session(conn *remote.Conn, out io.Writer) *session {
	s := &session{backend: conn.Router, query: o.query, out: out, opts: o.printer.opts.For(o.printer.file, false)}
	_, byExtension := output.FormatOf(o.printer.file)
	s.anyFormat = o.printer.opts.Format == "" && !byExtension
	if s.anyFormat && terminal.Is(out) {
		s.opts.Format = output.Table
	}
	s.oneResult = s.opts.Format == output.Parquet || (o.printer.file != "" && s.opts.Format != output.JSONL)
	return s
}

func (o *sqlOptions) runScript(ctx context.Context, s *session) error {
	for _, statement := range o.script {
		if err := s.run(ctx, statement.Text); err != nil {
			if len(o.script) == 1 && o.file == "" {
				return err
			}
			return fmt.Errorf("the statement at %s failed: %w", o.place(statement.Line), err)
		}
	}
	return nil
}

func (o *sqlOptions) place(line int) string {
	if o.file == "" || o.file == input.Stdin {
		return fmt.Sprint("line ", line)
	}
	return fmt.Sprint(o.file, ":", line)
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/future"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/sqlclient"
)

const shellHelp = `A statement ends with a semicolon, and may span lines. SHOW TABLES; lists the caches.
  .format NAME   print rows as table, json, jsonl, csv, tsv or text
  .help          show this
  .quit          leave, as Ctrl-D does
Ctrl-C cancels a running statement, or drops the one being typed. Ctrl-R searches the history.`

var errQuit = errors.New("the user has quit")

// A shell reads statements from a person.
type shell struct {
	*session
	editor  *liner.State
	history history
}

func runShell(ctx context.Context, s *session) error {
	// From here on Ctrl-C is for one statement, and ends neither the context nor the process.
	signal.Reset(os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)

	editor := liner.NewLiner()
	defer editor.Close() //nolint:errcheck // the terminal may have gone
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetWordCompleter(tabAsSpace)
	fmt.Fprintln(os.Stderr, "End a statement with a semicolon. Type .help for more.")
	return shell{s, editor, loadHistory(editor)}.converse(ctx)
}

// tabAsSpace keeps apart the words of pasted text. The editor would drop its tabs.
func tabAsSpace(line string, at int) (head string, completions []string, tail string) {
	chars := []rune(line)
	return string(chars[:at]), []string{" "}, string(chars[at:])
}

func (sh shell) converse(ctx context.Context) error {
	for {
		entry, err := sh.read(ctx)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			continue
		case errors.Is(err, io.EOF):
			fmt.Println()
			return nil
		case err != nil:
			return err
		}
		sh.history.add(entry)
		if err := sh.obey(ctx, entry); errors.Is(err, errQuit) {
			return nil
		} else if err != nil {
			fmt.Fprintln(os.Stderr, printable(err.Error()))
		}
	}
}

// read returns a command, or lines up to one that ends a statement.
func (sh shell) read(ctx context.Context) (entry string, _ error) {
	for prompt := "grid> "; ; prompt = " ...> " {
		line, err := sh.prompt(ctx, prompt)
		if err != nil {
			return "", err
		}
		entry += line + "\n"
		statements := slices.Collect(sqlclient.Split(entry))
		if len(statements) == 0 || statements[len(statements)-1].Ended || isCommand(entry) {
			return entry, nil
		}
	}
}

// prompt gives up when the context ends. The goroutine that is left reading ends with the process.
func (sh shell) prompt(ctx context.Context, prompt string) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return future.Go(ctx, func(context.Context) (string, error) { return sh.editor.Prompt(prompt) }).Wait(ctx)
}

func isCommand(entry string) bool { return strings.HasPrefix(strings.TrimSpace(entry), ".") }

func (sh shell) obey(ctx context.Context, entry string) error {
	if isCommand(entry) {
		return sh.command(strings.Fields(strings.TrimRight(entry, "; \n")))
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	sh.printed = false // the prompt sets results apart
	for statement := range sqlclient.Split(entry) {
		err := sh.run(ctx, statement.Text)
		if err != nil && ctx.Err() != nil && !cacheop.Has(err, cacheop.Unknown) {
			return errInterrupted
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (sh shell) command(words []string) error {
	switch words[0] {
	case ".quit", ".exit":
		return errQuit
	case ".help":
		fmt.Println(shellHelp)
		return nil
	case ".format":
		return sh.setFormat(strings.Join(words[1:], " "))
	}
	return fmt.Errorf("unknown command %s; .help lists them", words[0])
}

func (sh shell) setFormat(name string) error {
	format, err := output.ParseFormat(name)
	if err != nil || format == output.Parquet {
		return fmt.Errorf("the format is %s; choose table, json, jsonl, csv, tsv or text", sh.opts.Format)
	}
	sh.opts.Format, sh.anyFormat = format, false
	return nil
}

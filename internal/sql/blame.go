package sql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sql/statement"
)

// excerptRunes is how much of its line is shown on each side of a fault.
const excerptRunes = 60

// blame finds the place of an error in the user's own text. DuckDB has only seen what was made of
// that, so it is shown the text itself, with empty tables in a transaction that is rolled back.
func (s *session) blame(ctx context.Context, text string, err error) error {
	if missing, ok := errors.AsType[*missingTable](err); ok && cacheop.Has(err, cacheop.NoCache) {
		for token := range lex.Tokens(text) {
			if token.Kind != lex.String && token.Unquoted() == missing.name.Table {
				return &placed{err, token.At}
			}
		}
	}
	if fault, ok := errors.AsType[*duck.Error](err); !ok || (fault.Class != "Binder" && fault.Class != "Catalog" && fault.Class != "Parser") {
		return err
	}
	_, conn, connErr := s.engines.connect()
	if connErr != nil {
		return err
	}
	defer conn.Release()
	if s.shadow(ctx, conn) != nil {
		return err
	}
	_, again := conn.Describe(ctx, text, s.args)
	if fault, ok := errors.AsType[*duck.Error](again); ok && fault.Position >= 0 && (fault.Class != "Catalog" || len(s.objects.Views) == 0 || strings.Contains(err.Error(), fault.Message)) {
		return &placed{fault, fault.Position}
	}
	return err
}

// shadow makes the tables that the statement has named, under those names.
func (s *session) shadow(ctx context.Context, conn *duck.Conn) error {
	statements := []string{"BEGIN"}
	for name, t := range s.resolved {
		create := "CREATE TEMP TABLE IF NOT EXISTS "
		if name.Namespace != "" {
			statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+column.Quote(name.Namespace))
			create = "CREATE TABLE IF NOT EXISTS " + column.Quote(name.Namespace) + "."
		}
		statements = append(statements, fmt.Sprintf("%s%s (%s)", create, column.Quote(name.Table), column.Declare(t.Pick(upTo(len(t.Columns))))))
	}
	for _, sql := range statements {
		if err := conn.Exec(ctx, sql, nil); err != nil {
			return err
		}
	}
	return nil
}

// A placed is an error at an offset in the user's text.
type placed struct {
	error
	at int
}

func (p *placed) Unwrap() error { return p.error }

// locate puts an error's line and column before it, and the line itself below.
func locate(text string, err error) error {
	at := -1
	if p, ok := errors.AsType[*placed](err); ok {
		at = p.at
	} else if e, ok := errors.AsType[*statement.Error](err); ok {
		at = e.Position
	}
	if at < 0 || at > len(text) {
		return err
	}
	before := []rune(text[strings.LastIndexByte(text[:at], '\n')+1 : at])
	after, _, _ := strings.Cut(text[at:], "\n")
	shown := string(before[max(0, len(before)-excerptRunes):])
	excerpt := strings.NewReplacer("\t", " ", "\r", "").Replace(fmt.Sprintf("%s%.*s", shown, excerptRunes, after))
	if err = fmt.Errorf("line %d, column %d: %w", strings.Count(text[:at], "\n")+1, len(before)+1, err); lex.Secret(text) {
		return err
	}
	return fmt.Errorf("%w\n  %s\n  %s^", err, excerpt, strings.Repeat(" ", utf8.RuneCountInString(shown)))
}

package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sqlclient"
)

const (
	maxScript     = 1 << 20 // bytes
	maxStatements = 20

	// Of one statement's result.
	maxRows  = 1000
	maxBytes = 4 << 20
)

// A result is what a statement gave. It never has the statement, which may hold a password.
type result struct {
	Line    int         `json:"line"`
	Columns []heading   `json:"columns"`
	Rows    [][]*string `json:"rows"` // nil is NULL
	More    bool        `json:"more"` // rows have been left out
	Changed *int64      `json:"changed,omitempty"`
	Seconds float64     `json:"seconds"`
	Error   string      `json:"error,omitempty"`

	bytes int
}

type heading struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Numeric bool   `json:"numeric"`
}

// sql runs a script up to its first error. A browser that hangs up cancels it.
func (a api) sql(r *http.Request) ([]result, error) {
	var script struct {
		Text string `json:"text"`
	}
	if err := readBody(r, maxScript, &script); err != nil {
		return nil, err
	}
	statements := slices.Collect(sqlclient.Split(script.Text))
	if len(statements) > maxStatements {
		return nil, refusal{http.StatusBadRequest, fmt.Sprintf("the console runs up to %d statements at once; use gridctl sql for more", maxStatements)}
	}
	results := []result{}
	for _, s := range statements {
		began, res := time.Now(), result{Line: s.Line}
		err := a.execute(r.Context(), s.Text, &res)
		if res.Seconds = time.Since(began).Seconds(); err != nil {
			return append(results, result{Line: res.Line, Seconds: res.Seconds, Error: err.Error()}), nil
		}
		results = append(results, res)
	}
	return results, nil
}

func (a api) execute(ctx context.Context, statement string, res *result) error {
	for page, err := range sqlclient.Run(ctx, a.conn.Router, cacheop.Query{Text: statement}) {
		if err == nil {
			err = res.take(page)
		}
		if err != nil {
			return err
		}
		if res.More && !lex.Writes(statement) { // to stop reading would cancel a write
			break
		}
	}
	return nil
}

func (res *result) take(page *cacheop.Rows) (err error) {
	res.Changed, res.Columns = page.Changed, make([]heading, len(page.Columns))
	for i, c := range page.Columns {
		res.Columns[i] = heading{c.Name, c.Type.String(), c.Type.Kind.Numeric()}
	}
	for data := page.Data; len(data) > 0 && err == nil; {
		if res.More = len(res.Rows) == maxRows || res.bytes > maxBytes; res.More {
			break
		}
		data, err = res.takeRow(page.Columns, data)
	}
	return err
}

func (res *result) takeRow(columns []column.Column, data []byte) (rest []byte, err error) {
	var header codec.Token
	row := make([]*string, len(columns))
	rest, err = header.Read(data)
	for i := 0; i < len(row) && err == nil; i++ {
		if row[i], rest, err = cell(columns[i].Type, rest); row[i] != nil {
			res.bytes += len(*row[i])
		}
	}
	res.Rows = append(res.Rows, row)
	return rest, err
}

// cell returns the text of the value at the front of data, and what follows it.
func cell(t column.Type, data []byte) (_ *string, rest []byte, err error) {
	var first codec.Token
	if rest, err = first.Read(data); err != nil || first.Kind == codec.Nil {
		return nil, rest, err
	}
	spell := codec.AppendText
	if t.Kind == column.JSON {
		spell = codec.AppendJSON
	}
	text, rest, err := spell(nil, data)
	return new(clip(string(text))), rest, err
}

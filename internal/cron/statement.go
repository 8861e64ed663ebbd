package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/sql/lex"
	"github.com/grid/grid/internal/sqlclient"
)

const scheduledParameter = "$scheduled"

// Query returns the statement of a schedule that has one, for a tick.
func (d Definition) Query(at time.Time) (cacheop.Query, error) {
	q := cacheop.Query{Text: d.SQL, Prefer: d.Policy.Prefer, Timeout: d.Policy.Timeout}
	if parameters := sqlclient.Parameters(d.SQL); len(parameters) > 0 {
		err := sqlclient.Bind(&q, parameters[0][1:], at)
		return q, err
	}
	return q, nil
}

// completeStatement leaves a definition with one bare statement, and none of a task's settings.
func (d Definition) completeStatement() (Definition, error) {
	if d.Policy.Retries == protocol.DefaultRetries {
		d.Policy.Retries = 0
	}
	bare := d
	bare.Command = Command{Policy: protocol.Policy{Prefer: d.Policy.Prefer, Timeout: d.Policy.Timeout}}
	if !bare.Equal(d) {
		return d, errors.New("a SQL statement has no plugin, and of a run's settings only the timeout and the preference")
	}
	statements := slices.Collect(sqlclient.Split(d.SQL))
	if len(statements) != 1 {
		return d, fmt.Errorf("a schedule has one SQL statement, not %d", len(statements))
	}
	d.SQL = statements[0].Text
	return d, checkStatement(d.SQL)
}

func checkStatement(statement string) error {
	if lex.Secret(statement) {
		return errors.New("a schedule's statement is shown to everybody, so it cannot hold a CREATE DATA CONNECTION")
	}
	// These can be checked by putting EXPLAIN before them. With ANALYZE, that would run the statement.
	if verb := lex.Verb(statement); !slices.Contains([]string{"INSERT", "SINK", "UPDATE", "DELETE", "MERGE", "SELECT", "FROM"}, verb) {
		return fmt.Errorf("a schedule runs INSERT, SINK, UPDATE, DELETE, MERGE or SELECT, not %.40q", verb)
	}
	for _, parameter := range sqlclient.Parameters(statement) {
		if !strings.EqualFold(parameter, scheduledParameter) {
			return fmt.Errorf("a schedule's only parameter is %s, not %.40s", scheduledParameter, parameter)
		}
	}
	return nil
}

// A Claim is a node's right to run a tick's statement. It is stored before the statement is sent and
// is never replaced, so that the statement is sent once at most.
type Claim struct {
	Node string `json:"node"` // its id, which no restart keeps
	ID   string `json:"id"`
}

// Running returns a tick that is running, to be read or changed.
func (p *Progress) Running(number int64) (_ *Tick, ok bool) {
	i := slices.IndexFunc(p.Open, func(t Tick) bool { return t.Number == number && t.State == Running })
	if i < 0 {
		return nil, false
	}
	return &p.Open[i], true
}

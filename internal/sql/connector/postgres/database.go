// Package postgres is the source of mappings over PostgreSQL tables and views.
//
// A connection has only the settings that its options give, and none from the node's environment.
// Values travel as text, in a session that fixes how they are written, so that any type can be read.
// Names go to the server as quoted identifiers, and values as parameters or COPY data.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/grid/grid/internal/allowed"
	"github.com/grid/grid/internal/sql/connector/source"
)

const (
	maxConnections = 32
	connectTimeout = 4 * time.Second
	acquireTimeout = 5 * time.Second // statements that each hold one connection and want another must not wait for ever
	pingTimeout    = 2 * time.Second
	maxIdle        = 5 * time.Minute
)

// keepAlive finds a server that has vanished during a statement.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3}

// A Database is a pool of connections. It is safe for concurrent use.
type Database struct {
	settings settings
	folders  allowed.Folders
	scratch  string

	mu   sync.Mutex
	pool *pgxpool.Pool // nil until it is first used
}

// New returns the database that a connection's options name. It does no I/O.
func New(options map[string]string, folders allowed.Folders, scratch string) (*Database, error) {
	s, err := parse(options)
	if err != nil {
		return nil, err
	}
	return &Database{settings: s, folders: folders, scratch: scratch}, nil
}

// Close waits for the connections that are in use, and ends them all.
func (db *Database) Close() {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.pool != nil {
		db.pool.Close()
	}
}

func (db *Database) start() (*pgxpool.Pool, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.pool != nil {
		return db.pool, nil
	}
	config, err := db.settings.config(db.folders, db.scratch)
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.MaxConnIdleTime, config.PingTimeout = maxConnections, maxIdle, pingTimeout
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true } // the server may have restarted
	config.ConnConfig.ConnectTimeout = connectTimeout
	config.ConnConfig.DialFunc = (&net.Dialer{Timeout: connectTimeout, KeepAliveConfig: keepAlive}).DialContext
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // prepared statements would outlive ALTER TABLE
	db.pool, err = pgxpool.NewWithConfig(context.Background(), config)
	return db.pool, err
}

func (db *Database) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	pool, err := db.start()
	if err != nil {
		return nil, err
	}
	prompt, cancel := context.WithTimeout(ctx, acquireTimeout)
	defer cancel()
	conn, err := pool.Acquire(prompt)
	address := net.JoinHostPort(db.settings["host"], db.settings["port"])
	switch {
	case err == nil:
		return conn, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case prompt.Err() != nil && pool.Stat().AcquiredConns() == maxConnections:
		return nil, source.Outage(fmt.Errorf("all %d connections to %s are in use; try again, or make the data connection NOT SHARED", maxConnections, address))
	case errors.Is(err, context.DeadlineExceeded):
		return nil, source.Outage(fmt.Errorf("cannot connect to %s: it does not answer", address))
	}
	return nil, fmt.Errorf("cannot connect to %s: %w", address, explain(ctx, err))
}

const listResources = `
	SELECT quote_ident(n.nspname) || '.' || quote_ident(c.relname), CASE WHEN c.relkind IN ('v', 'm') THEN 'view' ELSE 'table' END
	FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
		AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT, INSERT')
	ORDER BY n.nspname, c.relname`

// Resources lists the tables and views that the user may read or write, as SCHEMA.NAME.
func (db *Database) Resources(ctx context.Context) ([]source.Resource, error) {
	conn, err := db.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Release()
	rows, _ := conn.Query(ctx, listResources) // rows has the error too
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[source.Resource])
	return all, explain(ctx, err)
}

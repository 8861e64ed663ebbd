// Package duck is the only package that touches DuckDB. It runs statements in a sandboxed database
// in memory, and moves rows in and out in the format of package column.
//
// It calls the C API, because the database/sql driver holds a whole result in memory and boxes each
// cell. No C memory leaves the package: what a caller is given, it may keep.
package duck

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	capi "github.com/duckdb/duckdb-go-bindings"
)

const maxIdle = 16

var errClosed = errors.New("the SQL database is closed")

// Config says what a database may use.
type Config struct {
	TempDir string // where to spill; with none, a query that outgrows Memory fails
	Memory  int64  // in bytes; with none, DuckDB takes most of the machine's
}

// A DB is a database in memory. It is safe for concurrent use.
type DB struct {
	feeds     feeds
	functions func() (Functions, error)
	suspect   atomic.Bool // an error has been seen that may have invalidated the database

	mu     sync.Mutex
	handle capi.Database // its Ptr is nil once closed
	idle   []capi.Connection
}

// Open returns an empty database that cannot load extensions, reach the network or change its settings.
// The only files within its reach are those in TempDir.
func Open(config Config) (*DB, error) {
	db := new(DB)
	db.functions = sync.OnceValues(db.classifyFunctions)
	if err := db.open(config); err != nil {
		return nil, fmt.Errorf("open DuckDB: %w", err)
	}
	if err := db.with(db.seal); err != nil {
		db.Close()
		return nil, fmt.Errorf("set up DuckDB: %w", err)
	}
	return db, nil
}

func (db *DB) open(config Config) error {
	settings := map[string]string{
		"temp_directory":               config.TempDir,
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"allow_persistent_secrets":     "false",
	}
	if config.Memory > 0 {
		settings["memory_limit"] = fmt.Sprintf("%dB", config.Memory)
	}
	var options capi.Config
	defer capi.DestroyConfig(&options)
	if capi.CreateConfig(&options) == capi.StateError {
		return errors.New("no memory for its settings")
	}
	for name, value := range settings {
		if capi.SetConfig(options, name, value) == capi.StateError {
			return fmt.Errorf("%s cannot be %q", name, value)
		}
	}
	var message string
	if capi.OpenExt(":memory:", &db.handle, options, &message) == capi.StateError {
		return errors.New(message)
	}
	return nil
}

// seal finishes setting the database up, and locks it.
func (db *DB) seal(c *Conn) error {
	for _, setting := range []string{
		"errors_as_json = true",
		"TimeZone = 'UTC'",
		"Calendar = 'gregorian'", // the default follows the locale
		"enable_external_access = false",
		"lock_configuration = true",
	} {
		if err := c.Exec(context.Background(), "SET GLOBAL "+setting, nil); err != nil {
			return err
		}
	}
	return registerFeeds(c.handle, &db.feeds)
}

// Close frees the database, as soon as every Conn is released.
func (db *DB) Close() {
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, handle := range db.idle {
		capi.Disconnect(&handle)
	}
	db.idle = nil
	capi.Close(&db.handle)
}

// Broken reports whether DuckDB has given the database up after a fatal error. All that is left
// to do with a broken database is to close it.
func (db *DB) Broken() bool {
	return db.suspect.Load() &&
		db.with(func(c *Conn) error { return c.Exec(context.Background(), "SELECT 1", nil) }) != nil
}

// Conn returns a connection, which the caller must release.
func (db *DB) Conn() (*Conn, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.handle.Ptr == nil {
		return nil, errClosed
	}
	c := &Conn{db: db}
	if last := len(db.idle) - 1; last >= 0 {
		c.handle, db.idle = db.idle[last], db.idle[:last]
	} else if capi.Connect(db.handle, &c.handle) == capi.StateError {
		return nil, errors.New("cannot connect to DuckDB")
	}
	return c, nil
}

func (db *DB) recycle(handle capi.Connection) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.handle.Ptr == nil || len(db.idle) == maxIdle {
		capi.Disconnect(&handle)
		return
	}
	db.idle = append(db.idle, handle)
}

func (db *DB) with(use func(*Conn) error) error {
	c, err := db.Conn()
	if err != nil {
		return err
	}
	defer c.Release()
	return use(c)
}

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

const (
	maxIdle = 16

	// streamBuffer is how far a query runs ahead of its reader, and so how long the first page takes.
	// It can only be set on each connection, so it is the one setting that stays unlocked.
	streamBuffer = "max_streaming_buffer_size"
)

var errClosed = errors.New("the SQL database is closed")

// Config says what a database may use.
type Config struct {
	TempDir string // where to spill; with none, a query that outgrows Memory fails
	Memory  int64  // in bytes; by default most of the machine's. Single strings and lists can exceed it.
	Spill   int64  // the most bytes to keep in TempDir; by default 90% of the free space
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

// Open returns an empty database that cannot load extensions, reach the network or lift its limits.
// SQL can read and write the files in TempDir, which hold other queries' rows, and no others.
func Open(config Config) (*DB, error) {
	db := new(DB)
	db.functions = sync.OnceValues(db.classifyFunctions)
	if err := db.open(config); err != nil {
		return nil, fmt.Errorf("open DuckDB: %w", err)
	}
	if err := db.with(func(c *Conn) error { return db.seal(c, config) }); err != nil {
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
func (db *DB) seal(c *Conn, config Config) error {
	settings := []string{
		"errors_as_json = true",
		"TimeZone = 'UTC'",
		"Calendar = 'gregorian'", // the default follows the locale
		"enable_external_access = false",
		"allowed_configs = ['" + streamBuffer + "']",
	}
	if config.Spill > 0 { // DuckDB accepts this when it opens, but does not enforce it
		settings = append(settings, fmt.Sprintf("max_temp_directory_size = '%dB'", config.Spill))
	}
	for _, setting := range append(settings, "lock_configuration = true") {
		if err := c.Exec(context.Background(), "SET GLOBAL "+setting, nil); err != nil {
			return err
		}
	}
	return errors.Join(c.boundFunctions(), registerFeeds(c.handle, &db.feeds))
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
	last := len(db.idle) - 1
	if last < 0 {
		return db.connect()
	}
	c := &Conn{db: db, handle: db.idle[last]}
	db.idle = db.idle[:last]
	return c, nil
}

func (db *DB) connect() (*Conn, error) {
	c := &Conn{db: db}
	if capi.Connect(db.handle, &c.handle) == capi.StateError {
		return nil, errors.New("cannot connect to DuckDB")
	}
	if err := c.Exec(context.Background(), "SET "+streamBuffer+" = '1MiB'", nil); err != nil {
		capi.Disconnect(&c.handle)
		return nil, err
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

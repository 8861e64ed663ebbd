package sql

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/mirror"
)

// An engine is DuckDB with the tables that it holds.
type engine struct {
	*duck.DB
	tables mirror.Tables
}

// engines opens an engine when it is first needed, and another if DuckDB gives that one up.
type engines struct {
	*Config
	mu      sync.Mutex
	current *engine
	closed  bool
}

func (es *engines) get() (*engine, error) {
	es.mu.Lock()
	defer es.mu.Unlock()
	switch {
	case es.closed:
		return nil, errStopping
	case es.current != nil && !es.current.Broken():
		return es.current, nil
	case es.current != nil:
		es.Log.Error("the SQL engine has failed, and starts over")
		es.current.Close()
		es.current = nil
	}
	if err := os.MkdirAll(es.Dir, 0o700); err != nil {
		return nil, err
	}
	db, err := duck.Open(duck.Config{TempDir: filepath.Join(es.Dir, ident.New()), Memory: es.Memory, Spill: es.Spill()})
	if err != nil {
		return nil, err
	}
	es.current = &engine{DB: db, tables: mirror.Tables{Views: es.Views, DB: db}}
	return es.current, nil
}

// connect returns a connection, which must be released.
func (es *engines) connect() (*engine, *duck.Conn, error) {
	e, err := es.get()
	if err != nil {
		return nil, nil, err
	}
	conn, err := e.Conn()
	return e, conn, err
}

func (es *engines) opened() *engine {
	es.mu.Lock()
	defer es.mu.Unlock()
	return es.current
}

func (es *engines) close() {
	es.mu.Lock()
	defer es.mu.Unlock()
	if es.closed = true; es.current != nil {
		es.current.Close()
		es.current = nil
	}
}

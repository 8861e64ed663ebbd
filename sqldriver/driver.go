// Package sqldriver is a [database/sql] driver for Grid's caches, registered as "grid".
//
//	db, err := sql.Open("grid", "servers=10.0.0.1:4222,10.0.0.2:4222&prefer=_local")
//
// The data source name has these settings, written as a URL's query. An empty one finds the
// cluster that gridctl would.
//
//	servers, token, home    as in [client.Config]
//	prefer, local, timeout  as in [Options]
//
// Each statement stands alone, and there are no transactions. The driver never asks database/sql
// to try a statement again; one that fails and yet may have written matches cache.ErrUnknownOutcome.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/cacheop"
)

func init() { sql.Register("grid", gridDriver{}) }

// Options hold for all the statements of a [sql.DB].
type Options struct {
	Prefer  string        // a read preference, as for affinity.ParsePreference
	Local   bool          // read only the partitions that the connected node owns
	Timeout time.Duration // of a statement; by default its context's deadline, or else ten minutes
}

// NewConnector returns a connector for [sql.OpenDB] that uses a client, and leaves it open.
func NewConnector(c *client.Client, opts Options) driver.Connector { return borrower{c, opts} }

type borrower struct {
	client *client.Client
	opts   Options
}

func (borrower) Driver() driver.Driver { return gridDriver{} }

func (b borrower) Connect(context.Context) (driver.Conn, error) { return b.conn(), nil }

func (b borrower) conn() *conn {
	return &conn{catalog: b.client.Caches(), query: cacheop.Query{Prefer: b.opts.Prefer, Local: b.opts.Local, Timeout: b.opts.Timeout}}
}

type gridDriver struct{}

func (gridDriver) OpenConnector(dsn string) (driver.Connector, error) {
	s, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return &owner{settings: s}, nil
}

// Open is for programs that wrap the driver. Its connection has a client of its own.
func (gridDriver) Open(dsn string) (driver.Conn, error) {
	s, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	c, err := client.Connect(context.Background(), s.Config)
	if err != nil {
		return nil, err
	}
	conn := borrower{c, s.Options}.conn()
	conn.own = c
	return conn, nil
}

// An owner makes one client at the first need, for all of its connections to share.
type owner struct {
	settings

	mu     sync.Mutex
	client *client.Client
}

func (*owner) Driver() driver.Driver { return gridDriver{} }

func (o *owner) Connect(ctx context.Context) (_ driver.Conn, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.client == nil {
		if o.client, err = client.Connect(ctx, o.Config); err != nil {
			return nil, err
		}
	}
	return borrower{o.client, o.Options}.conn(), nil
}

// Close is called by [sql.DB.Close].
func (o *owner) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.client != nil {
		o.client.Close()
	}
	return nil
}

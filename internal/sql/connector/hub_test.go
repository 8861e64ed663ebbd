package connector

import (
	"net"
	"strings"
	"testing"

	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/testbed"
)

const secret = "s3cret"

func connection(kind string, opts options) *object.Connection {
	return &object.Connection{Name: "c", ID: ident.New(), Type: kind, Shared: true, Options: opts}
}

func wantDiscreet(t *testing.T, err error, parts ...string) {
	t.Helper()
	if wantError(t, err, parts...); err != nil && strings.Contains(err.Error(), secret) {
		t.Errorf("the secret is in %q", err)
	}
}

func TestUnknownOptionsAreRefused(t *testing.T) {
	h := newHub(t, Config{})
	typo := options{"typo": secret}
	for kind, want := range map[string]string{object.File: "'path', 'format'", object.Dataset: "no options", object.Stream: "'subject'", "kafka": "the types are"} {
		_, err := h.Open(deadline(t), mapping(kind, "m", typo), nil)
		wantDiscreet(t, err, want)
	}
	wantDiscreet(t, Check(connection(object.Postgres, typo)), "'typo'", "'jdbcurl'")
	wantDiscreet(t, Check(connection(object.NATS, typo)), "'typo'", "'token'")
	_, err := h.Open(deadline(t), mapping(object.Postgres, "m", nil), connection(object.NATS, nil))
	wantError(t, err, "cannot serve")
}

func TestMalformedURLsAreNotShown(t *testing.T) {
	for _, url := range []string{
		"X://u:s3cret@127.0.0.1:port/db", "X://u:s3cret%zz@127.0.0.1", "X://u:12/s3cret@127.0.0.1", "X://u:12?s3cret@127.0.0.1",
		"X://u:12#s3cret@127.0.0.1", "X://u:s3cret", "u:s3cret@127.0.0.1", "password=s3cret", "s3cret://127.0.0.1", "X://u:s3cret@/db", "X://u:s3cret\n@127.0.0.1",
	} {
		for _, kind := range []string{object.Postgres, object.NATS} {
			wantDiscreet(t, Check(connection(kind, options{"url": strings.Replace(url, "X", kind, 1)})), "URL")
		}
	}
	for _, query := range []string{"s3cret", "sslmode=s3cret", "password=s3cret;", "passfile=/s3cret", "service=s3cret", "host=/s3cret"} {
		wantDiscreet(t, Check(connection(object.Postgres, options{"url": "postgres://u@127.0.0.1/db?" + query})), "URL")
	}
	wantDiscreet(t, Check(connection(object.NATS, options{"url": "nats://s3cret,x@127.0.0.1"})), "URL")
}

func TestUnreachableServersAreOutages(t *testing.T) {
	closed, err := testbed.FreeAddresses(1)
	check(t, err)
	h := newHub(t, Config{})
	for kind, over := range map[string]string{object.Postgres: object.Postgres, object.NATS: object.Stream} {
		c := connection(kind, options{"url": kind + "://u:s3cret@" + closed[0]})
		_, listing := h.Resources(deadline(t), c)
		table := open(t, h, mapping(over, "t", nil, "n BIGINT"), c)
		_, writing := table.write(false, "[1]")
		for _, err := range []error{listing, writing, table.wantError()} {
			wantDiscreet(t, err, "cannot connect")
			wantEqual(t, Transient(err), true)
		}
	}
}

func TestASilentDatabaseIsAnOutage(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { check(t, silent.Close()) })
	c := connection(object.Postgres, options{"url": "postgres://u:s3cret@" + silent.Addr().String()})
	_, err = newHub(t, Config{}).Resources(deadline(t), c)
	wantDiscreet(t, err, "does not answer")
	wantEqual(t, Transient(err), true)
}

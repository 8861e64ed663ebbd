// Package pgtest gives a test a real PostgreSQL server of its own, on loopback.
package pgtest

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/grid/grid/internal/testbed"
)

// The superuser of each server, and its database.
const (
	User     = "tester"
	Password = "pg-s3cret"
	Database = "postgres"
)

const (
	programs = "/usr/lib/postgresql/*/bin/postgres"
	nobody   = 65534
)

// A Server is a PostgreSQL process with its data.
type Server struct {
	Address string // HOST:PORT

	t        testing.TB
	bin, dir string
	process  *exec.Cmd // nil while it is stopped
}

// Start runs a server until the test ends. It skips the test on a machine without Debian's PostgreSQL.
func Start(t testing.TB) *Server {
	t.Helper()
	found, _ := filepath.Glob(programs) // the pattern is sound
	if len(found) == 0 {
		t.Skipf("there is no %s; apt-get install postgresql", programs)
	}
	s := &Server{t: t, bin: filepath.Dir(found[len(found)-1])}
	addresses, err := testbed.FreeAddresses(1)
	s.check(err)
	s.Address = addresses[0]
	s.initialize()
	t.Cleanup(s.Stop)
	s.Resume()
	return s
}

func (s *Server) initialize() {
	dir, err := os.MkdirTemp("", "pgtest") // another user cannot enter t.TempDir
	s.check(err)
	s.dir = dir
	s.t.Cleanup(func() { s.check(os.RemoveAll(dir)) })
	if os.Geteuid() == 0 {
		s.check(os.Chown(dir, nobody, nobody))
	}
	s.check(os.WriteFile(filepath.Join(dir, "password"), []byte(Password), 0o644))
	_, err = testbed.Output(s.command("initdb", "-D", "data", "--no-sync", "--encoding=UTF8", "--locale=C",
		"--username="+User, "--pwfile=password", "--auth=password"))
	s.check(err)
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, []string{}, cmp.Or(testbed.DieWithParent(), &syscall.SysProcAttr{})
	if os.Geteuid() == 0 { // as which PostgreSQL refuses to run
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Resume starts a stopped server, and waits until it takes connections.
func (s *Server) Resume() {
	host, port, err := net.SplitHostPort(s.Address)
	s.check(err)
	process := s.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-c", "fsync=off", "-c", "shared_buffers=32MB")
	s.check(process.Start())
	s.process = process
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	s.check(testbed.Await(ctx, "PostgreSQL", func() bool { _, err := s.run(ctx, ""); return err == nil }))
}

// Stop ends the server's sessions and the server.
func (s *Server) Stop() {
	if s.process != nil {
		s.check(s.process.Process.Signal(syscall.SIGINT))
		s.check(s.process.Wait())
		s.process = nil
	}
}

// URL returns the server's, with the password in it.
func (s *Server) URL() string {
	return "postgres://" + User + ":" + Password + "@" + s.Address + "/" + Database + "?sslmode=disable"
}

// Exec runs statements, and returns the rows of the last as text, with | between cells and a space between rows.
func (s *Server) Exec(t testing.TB, statements string) string {
	t.Helper()
	results, err := s.run(context.Background(), statements)
	if err != nil {
		t.Fatalf("%s: %v", statements, err)
	}
	var rows [][]byte
	for _, cells := range results[len(results)-1].Rows {
		rows = append(rows, bytes.Join(cells, []byte("|")))
	}
	return string(bytes.Join(rows, []byte(" ")))
}

func (s *Server) run(ctx context.Context, statements string) ([]*pgconn.Result, error) {
	conn, err := pgconn.Connect(ctx, s.URL())
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx) //nolint:errcheck // the statements are over
	return conn.Exec(ctx, statements).ReadAll()
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

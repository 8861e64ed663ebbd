package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/grid/grid/internal/sql/connector/source"
)

// passing begin the SQLSTATEs that say nothing about the data: a broken connection, a conflict with
// another transaction, a lack of resources, a server that stops or starts, and a lock that is not to be had.
var passing = []string{"08", "40", "53", "57P", "55P03"}

// explain rewords an error of pgx, and marks it if it is an outage.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return explainRefusal(refusal)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op != "remote error" { // that is a TLS alert
		return source.Outage(network.Err)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return source.Outage(dns)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) {
		return source.Outage(errors.New("the server closed the connection"))
	}
	if connect, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return connect.Unwrap()
	}
	return err
}

func explainRefusal(refusal *pgconn.PgError) error {
	text := refusal.Message
	if refusal.Detail != "" {
		text += ": " + strings.TrimSuffix(refusal.Detail, ".")
	}
	err := errors.New(text + " (SQLSTATE " + refusal.Code + ")")
	if slices.ContainsFunc(passing, func(prefix string) bool { return strings.HasPrefix(refusal.Code, prefix) }) {
		return source.Outage(err)
	}
	return err
}

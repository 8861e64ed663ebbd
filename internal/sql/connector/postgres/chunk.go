package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/grid/grid/internal/sql/column"
)

// copies is a chunk that goes by COPY.
type copies struct {
	statement string
	data      []byte
}

func (c *copies) add(texts [][]byte) (size int) {
	before := len(c.data)
	for _, text := range texts {
		c.data = append(appendCopied(c.data, text), '\t')
	}
	c.data = append(bytes.TrimSuffix(c.data, []byte{'\t'}), '\n')
	return len(c.data) - before
}

func (c *copies) send(ctx context.Context, conn *pgconn.PgConn) (int64, error) {
	tag, err := conn.CopyFrom(ctx, bytes.NewReader(c.data), c.statement)
	c.data = c.data[:0]
	return tag.RowsAffected(), err
}

// upserts is a chunk with a statement for each row, so that of two with one key, the later wins.
// They all run the connection's unnamed statement.
type upserts struct{ batch pgconn.Batch }

const listPrimaryKey = `
	SELECT a.attname::text FROM pg_catalog.pg_constraint c
	JOIN pg_catalog.pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY(c.conkey)
	WHERE c.conrelid = $1::text::regclass AND c.contype = 'p' ORDER BY a.attnum`

func (t *Table) upserts(ctx context.Context, conn *pgx.Conn, bound []binding) (*upserts, error) {
	rows, _ := conn.Query(ctx, listPrimaryKey, t.name) // rows has the error too
	key, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, t.fault(ctx, err)
	}
	statement, err := t.upsert(bound, key)
	if err != nil {
		return nil, t.blame(err)
	}
	_, err = conn.PgConn().Prepare(ctx, "", statement, nil)
	return new(upserts), t.fault(ctx, err)
}

func (t *Table) upsert(bound []binding, key []string) (string, error) {
	if len(key) == 0 {
		return "", errors.New("it has no primary key by which to overwrite rows; use INSERT")
	}
	var target, values, assignments []string
	for _, name := range key {
		if !slices.ContainsFunc(bound, func(b binding) bool { return b.remote.name == name }) {
			return "", fmt.Errorf("overwriting rows needs a value for %q, which is in the primary key", name)
		}
		target = append(target, column.Quote(name))
	}
	for i, b := range bound {
		values = append(values, fmt.Sprint("$", i+1))
		if !slices.Contains(key, b.remote.name) || len(bound) == len(key) { // DO NOTHING would not count the row
			assignments = append(assignments, b.remote.quoted()+" = excluded."+b.remote.quoted())
		}
	}
	// COPY too takes the values of an identity column. The alias is for a table named excluded.
	return fmt.Sprintf("INSERT INTO %s AS t (%s) OVERRIDING SYSTEM VALUE VALUES (%s) ON CONFLICT (%s) DO UPDATE SET %s",
		t.name, names(bound), strings.Join(values, ", "), strings.Join(target, ", "), strings.Join(assignments, ", ")), nil
}

func (u *upserts) add(texts [][]byte) (size int) {
	u.batch.ExecPrepared("", texts, nil, nil)
	const overhead = 32 // of the protocol
	for _, text := range texts {
		size += len(text)
	}
	return size + overhead
}

func (u *upserts) send(ctx context.Context, conn *pgconn.PgConn) (count int64, err error) {
	results := conn.ExecBatch(ctx, &u.batch)
	for results.NextResult() {
		tag, _ := results.ResultReader().Close() // results has the error too
		count += tag.RowsAffected()
	}
	err = results.Close()
	u.batch = pgconn.Batch{}
	return count, err
}

package duck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// Parse returns the tree of one SELECT, as json_serialize_sql writes a statement: {"node": ...}.
// It returns an [*Error] for bad syntax or several statements, and [ErrNotSelect] for any other statement.
func (db *DB) Parse(sql string) ([]byte, error) {
	if err := checkText(sql); err != nil {
		return nil, err
	}
	serialized, err := db.call("json_serialize_sql($1::VARCHAR)", sql)
	if err != nil {
		return nil, err
	}
	var tree struct{ Statements []json.RawMessage }
	if err := json.Unmarshal([]byte(serialized), &tree); err != nil {
		return nil, fmt.Errorf("read the statement's tree: %w", err)
	}
	if len(tree.Statements) != 1 {
		return nil, db.with(func(c *Conn) error { return c.whyNoTree(sql) })
	}
	return tree.Statements[0], nil
}

// whyNoTree asks the parser itself, since the serializer stops at the first statement that is no SELECT.
func (c *Conn) whyNoTree(sql string) error {
	parsed, err := c.parse(sql)
	if err != nil {
		return err
	}
	capi.DestroyExtracted(&parsed)
	return ErrNotSelect
}

// Print returns the SQL for a tree such as Parse gives.
func (db *DB) Print(statement []byte) (string, error) {
	return db.call("json_deserialize_sql($1::JSON)", `{"error":false,"statements":[`+string(statement)+`]}`)
}

// call returns the text that an expression makes of its $1.
func (db *DB) call(expression, arg string) (text string, _ error) {
	err := db.with(func(c *Conn) error {
		texts, err := collect[string](context.Background(), c, "SELECT "+expression, textArg(arg))
		text = strings.Join(texts, "")
		return err
	})
	if e, ok := errors.AsType[*Error](err); ok {
		e.Position = -1 // it lies in no SQL of the caller's
	}
	return text, err
}

package duck

import (
	"strings"
	"unicode/utf8"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/grid/grid/internal/sql/column"
)

// A statement is prepared, and has its arguments.
type statement struct {
	conn      *Conn
	handle    capi.PreparedStatement
	numbering numbering
}

// prepare returns a statement that the caller must close.
func (c *Conn) prepare(sql string, args Args) (*statement, error) {
	s := &statement{conn: c, numbering: renumber(sql)}
	parsed, err := c.parse(s.numbering.sql)
	if err != nil {
		return nil, err
	}
	defer capi.DestroyExtracted(&parsed)
	if capi.PrepareExtractedStatement(c.handle, parsed, 0, &s.handle) == capi.StateError {
		err = c.db.failure(capi.PrepareError(s.handle))
	} else {
		err = s.bind(args)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// parse returns exactly one statement, which the caller must destroy.
func (c *Conn) parse(sql string) (capi.ExtractedStatements, error) {
	var parsed capi.ExtractedStatements
	if err := checkText(sql); err != nil {
		return parsed, err
	}
	count := capi.ExtractStatements(c.handle, sql, &parsed)
	if count == 1 {
		return parsed, nil
	}
	defer capi.DestroyExtracted(&parsed)
	if message := capi.ExtractStatementsError(parsed); message != "" {
		return capi.ExtractedStatements{}, c.db.failure(message)
	}
	return capi.ExtractedStatements{}, notOneStatement(int(count))
}

// checkText refuses SQL that would not reach DuckDB whole.
func checkText(sql string) error {
	if at := strings.IndexByte(sql, 0); at >= 0 {
		return &Error{classParser, "the statement holds a NUL byte; write chr(0) or pass a parameter", at}
	}
	if !utf8.ValidString(sql) {
		return refusal(classParser, "the statement is not valid UTF-8")
	}
	return nil
}

func notOneStatement(count int) error {
	return refusal(classParser, "expected one statement, but found %d", count)
}

func (s *statement) close() { capi.DestroyPrepare(&s.handle) }

func (s *statement) bind(args Args) error {
	for i := range capi.NParams(s.handle) {
		name := s.numbering.original(capi.ParameterName(s.handle, i+1))
		arg, ok := args.find(name)
		if !ok {
			return refusal(classInput, "no value was given for the parameter $%s", name)
		}
		value, err := newValue(arg)
		if err != nil {
			return refusal(classInput, "parameter $%s: %v", name, err)
		}
		state := capi.BindValue(s.handle, i+1, value)
		capi.DestroyValue(&value)
		if state == capi.StateError {
			return s.conn.db.failure(capi.PrepareError(s.handle))
		}
	}
	return nil
}

// execute starts the statement. It runs for as long as read does.
func (s *statement) execute(read func(*result) error) error {
	if capi.PreparedStatementType(s.handle) == capi.StatementTypeTransaction {
		s.conn.transacted = true
	}
	r := &result{statement: s}
	defer capi.DestroyResult(&r.handle)
	if capi.ExecutePreparedStreaming(s.handle, &r.handle) == capi.StateError {
		return s.conn.db.failure(capi.ResultError(&r.handle))
	}
	return read(r)
}

// column describes a column of the statement's result. It destroys logical.
func (s *statement) column(name string, logical capi.LogicalType) (column.Column, layout, error) {
	name = s.numbering.columnName(name)
	l, err := layoutOf(logical)
	if err != nil {
		err = refusal(classUnsupported, "column %s: %v", column.Quote(name), err)
	}
	return column.Column{Name: name, Type: l.Type}, l, err
}

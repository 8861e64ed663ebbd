package duck

import (
	"context"
	"errors"
	"strings"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/lex"
)

// Type reads the text of a type, in which Hazelcast's OBJECT is JSON. It refuses what a column cannot have.
func (db *DB) Type(ctx context.Context, sqlType string) (t column.Type, _ error) {
	if err := checkTypeText(sqlType); err != nil {
		return t, err
	}
	plain := lex.ReplaceTypes(sqlType, func(name string) (string, bool) { return "JSON", strings.EqualFold(name, "OBJECT") })
	err := db.with(func(c *Conn) error {
		columns, err := c.Describe(ctx, "SELECT CAST(NULL AS "+plain+"\n)", nil)
		if err == nil {
			t = columns[0].Type
		}
		return withoutPosition(err)
	})
	if err == nil && t.Holds(column.Other) {
		err = refusal(classUnsupported, "the type %s is not supported", t)
	}
	return t, err
}

// checkTypeText makes sure that the text cannot leave the cast that it is put in.
func checkTypeText(sqlType string) error {
	depth := 0
	for t := range lex.Tokens(sqlType) {
		switch feature, refused := unsupported[strings.ToUpper(t.Text)]; {
		case refused:
			return refusal(classUnsupported, "%s are not supported", feature)
		case t.Is("("):
			depth++
		case t.Is(")") && depth > 0:
			depth--
		case !t.IsName() && t.Kind != lex.Number && !t.Is(",") && !t.Is("[") && !t.Is("]"):
			return refusal(classParser, "expected a type, but found %.40s in it", t.Text)
		}
	}
	return nil
}

// withoutPosition is for an error in SQL that the caller did not write.
func withoutPosition(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{e.Class, e.Message, -1}
	}
	return err
}

package sqldriver

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// readCell returns the cell at the front of src as one of the few types that package sql knows.
// Whatever those cannot hold exactly is text: a number's digits, or the JSON of a list or struct.
func readCell(kind column.Kind, src []byte) (_ driver.Value, rest []byte, err error) {
	var cell codec.Token
	if rest, err = cell.Read(src); err != nil || cell.Kind == codec.Nil {
		return nil, rest, err
	}
	render := codec.AppendText
	if kind == column.JSON {
		render = codec.AppendJSON
	} else if value, ok := scalar(kind, &cell); ok {
		return value, rest, nil
	}
	text, rest, err := render(nil, src)
	return string(text), rest, err
}

func scalar(kind column.Kind, cell *codec.Token) (_ driver.Value, ok bool) {
	switch cell.Kind {
	case codec.Bool:
		return cell.Uint() != 0, true
	case codec.Int:
		return cell.Int(), kind != column.Decimal
	case codec.Float32, codec.Float64:
		return cell.Float(), true
	case codec.Bytes:
		return cell.Data, true
	case codec.Time:
		return cell.Instant()
	case codec.String:
		if kind != column.Date {
			return string(cell.Data), true
		}
		midnight, err := time.Parse(time.DateOnly, string(cell.Data))
		return midnight, err == nil
	}
	return nil, false
}

// scanType returns a type that holds a column's values, NULL among them.
func scanType(kind column.Kind) reflect.Type {
	switch kind {
	case column.Boolean:
		return reflect.TypeFor[sql.NullBool]()
	case column.TinyInt, column.SmallInt, column.Integer, column.BigInt, column.UTinyInt, column.USmallInt, column.UInteger:
		return reflect.TypeFor[sql.NullInt64]()
	case column.Float, column.Double:
		return reflect.TypeFor[sql.NullFloat64]()
	case column.Date, column.Timestamp, column.TimestampNS, column.TimestampTZ:
		return reflect.TypeFor[sql.NullTime]()
	case column.Blob:
		return reflect.TypeFor[[]byte]()
	}
	return reflect.TypeFor[sql.NullString]()
}

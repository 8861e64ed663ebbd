package duck

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	capi "github.com/duckdb/duckdb-go-bindings"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// Args holds the values of parameters by name: "1" for $1 or the first ?, and "day" for $day.
// A statement may use any of them. A string adapts to its place as a literal would, though not in a
// list. An integer is a BIGINT if it fits, and a time is a TIMESTAMPTZ.
type Args map[string]codec.Raw

// find ignores case if it must, as SQL does.
func (a Args) find(name string) (codec.Raw, bool) {
	if arg, ok := a[name]; ok {
		return arg, true
	}
	for key, arg := range a {
		if strings.EqualFold(key, name) {
			return arg, true
		}
	}
	return nil, false
}

func textArg(text string) Args { return Args{"1": msgp.AppendString(nil, text)} }

// An argument is a decoded value with the type that suits it, whose Kind is empty for NULL.
type argument struct {
	token codec.Token
	typ   column.Type
	elems []argument
}

// newValue returns a value that the caller must destroy.
func newValue(raw codec.Raw) (capi.Value, error) {
	if len(raw) == 0 {
		return capi.CreateNullValue(), nil
	}
	if _, err := codec.Skip(raw); err != nil { // which bounds the depth
		return capi.Value{}, err
	}
	var a argument
	if _, err := a.read(raw); err != nil {
		return capi.Value{}, err
	}
	return a.value(a.typ)
}

func (a *argument) read(src []byte) (rest []byte, err error) {
	if rest, err = a.token.Read(src); err != nil {
		return nil, err
	}
	if a.token.Kind != codec.List {
		a.typ, err = scalarType(&a.token)
		return rest, err
	}
	var elem column.Type
	a.elems = make([]argument, a.token.Len())
	for i := range a.elems {
		if rest, err = a.elems[i].read(rest); err != nil {
			return nil, err
		}
		if elem, err = commonType(elem, a.elems[i].typ); err != nil {
			return nil, err
		}
	}
	a.typ = column.Type{Kind: column.List, Elem: &elem}
	return rest, nil
}

var tokenKinds = map[codec.Kind]column.Kind{
	codec.Bool: column.Boolean, codec.Int: column.BigInt, codec.Uint: column.UBigInt,
	codec.Float32: column.Float, codec.Float64: column.Double,
	codec.String: column.Varchar, codec.Bytes: column.Blob, codec.Time: column.TimestampTZ,
}

func scalarType(t *codec.Token) (column.Type, error) {
	switch {
	case t.Kind == codec.Map:
		return column.Type{}, errors.New("a map cannot be a parameter; pass it as JSON text")
	case t.Kind == codec.String && !utf8.Valid(t.Data):
		return column.Type{}, errNotUTF8
	case t.Kind == codec.Decimal:
		return literalType(t), nil
	default:
		return column.Type{Kind: tokenKinds[t.Kind]}, nil
	}
}

// literalType returns the type that a decimal would have if it were written in SQL.
func literalType(t *codec.Token) column.Type {
	if _, ok := unscaled(t, 0, hugeDigits); ok {
		return column.Type{Kind: column.HugeInt}
	}
	if bytes.ContainsAny(t.Data, "eE") {
		return column.Type{Kind: column.Double}
	}
	whole, fraction, _ := bytes.Cut(t.Data, []byte("."))
	return decimalType(len(bytes.TrimLeft(whole, "-0")), len(fraction))
}

func decimalType(whole, scale int) column.Type {
	if whole+scale > decimalDigits {
		return column.Type{Kind: column.Double}
	}
	return column.Type{Kind: column.Decimal, Width: whole + scale, Scale: scale}
}

// commonType returns a type for a list that holds values of both a and b.
func commonType(a, b column.Type) (column.Type, error) {
	either := func(k column.Kind) bool { return a.Kind == k || b.Kind == k }
	switch {
	case a.Kind == "":
		return b, nil
	case a.Kind == column.List && b.Kind == column.List:
		elem, err := commonType(*a.Elem, *b.Elem)
		return column.Type{Kind: column.List, Elem: &elem}, err
	case b.Kind == "", a.Kind == b.Kind && a.Kind != column.Decimal:
		return a, nil
	case !a.Kind.Numeric() || !b.Kind.Numeric():
		return a, fmt.Errorf("a list cannot hold both %s and %s", a.Kind, b.Kind)
	case either(column.Float), either(column.Double):
		return column.Type{Kind: column.Double}, nil
	case either(column.Decimal):
		return decimalType(max(wholeDigits(a), wholeDigits(b)), max(a.Scale, b.Scale)), nil
	default:
		return column.Type{Kind: column.HugeInt}, nil
	}
}

func wholeDigits(t column.Type) int {
	switch t.Kind {
	case column.Decimal:
		return t.Width - t.Scale
	case column.HugeInt:
		return hugeDigits
	default:
		return len("18446744073709551615")
	}
}

// value returns the argument as a type that is its own, or common to it and its neighbours.
func (a *argument) value(as column.Type) (capi.Value, error) {
	t := &a.token
	if t.Kind == codec.Nil {
		return capi.CreateNullValue(), nil
	}
	switch as.Kind {
	case column.Boolean:
		return capi.CreateBool(t.Uint() == 1), nil
	case column.BigInt:
		return capi.CreateInt64(t.Int()), nil
	case column.UBigInt:
		return capi.CreateUInt64(t.Uint()), nil
	case column.HugeInt:
		n, _ := unscaled(t, 0, hugeDigits)
		return capi.CreateHugeInt(capi.NewHugeInt(n.low, n.high)), nil
	case column.Decimal:
		n, _ := unscaled(t, as.Scale, as.Width)
		return capi.CreateDecimal(capi.NewDecimal(uint8(as.Width), uint8(as.Scale), capi.NewHugeInt(n.low, n.high))), nil
	case column.Float:
		return capi.CreateFloat(float32(t.Float())), nil
	case column.Double:
		return capi.CreateDouble(t.Float()), nil
	case column.Varchar:
		return capi.CreateVarcharLength(string(t.Data), capi.IdxT(len(t.Data))), nil
	case column.Blob:
		return capi.CreateBlob(t.Data), nil
	case column.TimestampTZ:
		micros, ok := ticks(t, time.Microsecond)
		if !ok {
			return capi.Value{}, errors.New("the time is out of range")
		}
		return capi.CreateTimestampTZ(capi.NewTimestamp(micros)), nil
	default:
		return a.list(*as.Elem)
	}
}

func (a *argument) list(elem column.Type) (_ capi.Value, err error) {
	values := make([]capi.Value, len(a.elems))
	defer destroyAll(values, capi.DestroyValue)
	for i := range a.elems {
		if values[i], err = a.elems[i].value(elem); err != nil {
			return capi.Value{}, err
		}
	}
	logical := newLogical(elem)
	defer capi.DestroyLogicalType(&logical)
	list := capi.CreateListValue(logical, values)
	if list.Ptr == nil {
		return list, fmt.Errorf("DuckDB cannot make a list of %s", elem)
	}
	return list, nil
}

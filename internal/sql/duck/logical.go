package duck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/grid/grid/internal/sql/column"
)

// scalarIDs has the kinds that an id is enough to describe.
var scalarIDs = map[column.Kind]capi.Type{
	column.Boolean: capi.TypeBoolean, column.Float: capi.TypeFloat, column.Double: capi.TypeDouble,
	column.TinyInt: capi.TypeTinyInt, column.UTinyInt: capi.TypeUTinyInt,
	column.SmallInt: capi.TypeSmallInt, column.USmallInt: capi.TypeUSmallInt,
	column.Integer: capi.TypeInteger, column.UInteger: capi.TypeUInteger,
	column.BigInt: capi.TypeBigInt, column.UBigInt: capi.TypeUBigInt, column.HugeInt: capi.TypeHugeInt,
	column.Varchar: capi.TypeVarchar, column.Blob: capi.TypeBlob, column.UUID: capi.TypeUUID,
	column.Date: capi.TypeDate, column.Time: capi.TypeTime, column.Interval: capi.TypeInterval,
	column.Timestamp: capi.TypeTimestamp, column.TimestampNS: capi.TypeTimestampNS,
	column.TimestampTZ: capi.TypeTimestampTZ,
}

var scalarTypes = func() map[capi.Type]column.Type {
	types := map[capi.Type]column.Type{
		capi.TypeSQLNull:       {Kind: column.Integer},
		capi.TypeUHugeInt:      other("UHUGEINT"),
		capi.TypeBigNum:        other("BIGNUM"),
		capi.TypeBit:           other("BIT"),
		capi.TypeTimeNS:        other("TIME_NS"),
		capi.TypeTimeTZ:        other("TIMETZ"),
		capi.TypeTimestampS:    other("TIMESTAMP_S"),
		capi.TypeTimestampMS:   other("TIMESTAMP_MS"),
		capi.TypeTimestampTZNS: other("TIMESTAMPTZ_NS"),
	}
	for kind, id := range scalarIDs {
		types[id] = column.Type{Kind: kind}
	}
	return types
}()

func other(name string) column.Type { return column.Type{Kind: column.Other, Name: name} }

// A layout is a type with all that it takes to read its vectors.
type layout struct {
	column.Type
	id       capi.Type
	children []layout
	labels   []string  // of a struct's fields or an enum's values
	code     capi.Type // of an enum's values
	length   int       // of an array
}

// layoutOf destroys t.
func layoutOf(t capi.LogicalType) (l layout, err error) {
	defer capi.DestroyLogicalType(&t)
	switch l.id = capi.GetTypeId(t); l.id {
	case capi.TypeDecimal:
		l.Type = column.Type{Kind: column.Decimal, Width: int(capi.DecimalWidth(t)), Scale: int(capi.DecimalScale(t))}
	case capi.TypeEnum:
		l.describeEnum(t)
	case capi.TypeList, capi.TypeArray, capi.TypeMap:
		err = l.describeSequence(t)
	case capi.TypeStruct, capi.TypeUnion:
		err = l.describeFields(t)
	case capi.TypeVariant:
		err = errors.New("a VARIANT cannot be returned; cast it, as in x::JSON")
	default:
		if l.Type = scalarTypes[l.id]; l.Kind == "" {
			err = errors.New("its type cannot be returned; cast it, as in x::VARCHAR")
		}
	}
	if alias := capi.LogicalTypeGetAlias(t); alias == "JSON" {
		l.Kind = column.JSON
	} else if alias != "" {
		l.Type = other(alias)
	}
	return l, err
}

func (l *layout) describeEnum(t capi.LogicalType) {
	l.code = capi.EnumInternalType(t)
	var literals []string
	for i := range capi.IdxT(capi.EnumDictionarySize(t)) {
		label := capi.EnumDictionaryValue(t, i)
		l.labels, literals = append(l.labels, label), append(literals, column.Literal(label))
	}
	l.Type = other("ENUM(" + strings.Join(literals, ", ") + ")")
}

func (l *layout) describeSequence(t capi.LogicalType) error {
	childType := capi.ListTypeChildType // a map is a list of structs
	if l.id == capi.TypeArray {
		childType = capi.ArrayTypeChildType
	}
	elem, err := layoutOf(childType(t))
	if err != nil {
		return err
	}
	switch l.children = []layout{elem}; l.id {
	case capi.TypeArray:
		l.length = int(capi.ArrayTypeArraySize(t))
		l.Type = other(fmt.Sprintf("%s[%d]", elem.Type, l.length))
	case capi.TypeMap:
		l.Type = other(fmt.Sprintf("MAP(%s, %s)", elem.children[0].Type, elem.children[1].Type))
	default:
		l.Type = column.Type{Kind: column.List, Elem: &elem.Type}
	}
	return nil
}

func (l *layout) describeFields(t capi.LogicalType) error {
	var fields []column.Column
	var spellings []string
	for i := range capi.StructTypeChildCount(t) {
		child, err := layoutOf(capi.StructTypeChildType(t, i))
		if err != nil {
			return err
		}
		name := capi.StructTypeChildName(t, i)
		l.children, l.labels = append(l.children, child), append(l.labels, name)
		fields, spellings = append(fields, column.Column{Name: name, Type: child.Type}), append(spellings, child.String())
	}
	switch {
	case l.id == capi.TypeUnion: // a struct whose first field is the tag
		l.Type = other("UNION(" + column.Declare(fields[1:]) + ")")
	case len(fields) == 0:
		l.Type = other("STRUCT")
	case slices.Contains(l.labels, ""):
		l.Type, l.labels = other("TUPLE("+strings.Join(spellings, ", ")+")"), nil
	default:
		l.Type = column.Type{Kind: column.Struct, Fields: fields}
	}
	return nil
}

// newLogical returns a type that the caller must destroy. An empty kind is the type of NULL.
// JSON and Other cannot be made.
func newLogical(t column.Type) capi.LogicalType {
	switch t.Kind {
	case "":
		return capi.CreateLogicalType(capi.TypeSQLNull)
	case column.Decimal:
		return capi.CreateDecimalType(uint8(t.Width), uint8(t.Scale))
	case column.List:
		elem := newLogical(*t.Elem)
		defer capi.DestroyLogicalType(&elem)
		return capi.CreateListType(elem)
	case column.Struct:
		types, names := make([]capi.LogicalType, len(t.Fields)), make([]string, len(t.Fields))
		defer destroyAll(types, capi.DestroyLogicalType)
		for i, f := range t.Fields {
			types[i], names[i] = newLogical(f.Type), f.Name
		}
		return capi.CreateStructType(types, names)
	default:
		return capi.CreateLogicalType(scalarIDs[t.Kind])
	}
}

func destroyAll[T any](handles []T, destroy func(*T)) {
	for i := range handles {
		destroy(&handles[i])
	}
}

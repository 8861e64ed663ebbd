package postgres

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/grid/grid/internal/sql/column"
)

// A kind is a type of the server's. That of a domain is its base type's.
type kind struct {
	oid   uint32 // of an array's elements, if it is one
	array bool
}

// scalars has the types that are more than text here, and those of text.
var scalars = map[uint32]struct {
	local column.Kind
	array uint32
}{
	pgtype.BoolOID:        {column.Boolean, pgtype.BoolArrayOID},
	pgtype.Int2OID:        {column.SmallInt, pgtype.Int2ArrayOID},
	pgtype.Int4OID:        {column.Integer, pgtype.Int4ArrayOID},
	pgtype.Int8OID:        {column.BigInt, pgtype.Int8ArrayOID},
	pgtype.OIDOID:         {column.UInteger, pgtype.OIDArrayOID},
	pgtype.Float4OID:      {column.Float, pgtype.Float4ArrayOID},
	pgtype.Float8OID:      {column.Double, pgtype.Float8ArrayOID},
	pgtype.NumericOID:     {column.Decimal, pgtype.NumericArrayOID},
	pgtype.TextOID:        {column.Varchar, pgtype.TextArrayOID},
	pgtype.VarcharOID:     {column.Varchar, pgtype.VarcharArrayOID},
	pgtype.BPCharOID:      {column.Varchar, pgtype.BPCharArrayOID},
	pgtype.ByteaOID:       {column.Blob, pgtype.ByteaArrayOID},
	pgtype.JSONOID:        {column.JSON, pgtype.JSONArrayOID},
	pgtype.JSONBOID:       {column.JSON, pgtype.JSONBArrayOID},
	pgtype.UUIDOID:        {column.UUID, pgtype.UUIDArrayOID},
	pgtype.DateOID:        {column.Date, pgtype.DateArrayOID},
	pgtype.TimeOID:        {column.Time, pgtype.TimeArrayOID},
	pgtype.TimestampOID:   {column.Timestamp, pgtype.TimestampArrayOID},
	pgtype.TimestamptzOID: {column.TimestampTZ, pgtype.TimestamptzArrayOID},
	pgtype.IntervalOID:    {column.Interval, pgtype.IntervalArrayOID},
}

func kindOf(oid uint32) kind {
	for elem, scalar := range scalars {
		if scalar.array == oid {
			return kind{oid: elem, array: true}
		}
	}
	return kind{oid: oid}
}

const (
	maxWidth = 38 // of a DECIMAL

	// looseScale is that of a numeric with no precision. A value that needs more is an error.
	looseScale = 10
)

func (a *attribute) inferred() column.Type {
	t := column.Type{Kind: column.Varchar}
	if scalar, known := scalars[a.oid]; a.oid == pgtype.NumericOID {
		t = numericType(a.modifier)
	} else if known {
		t.Kind = scalar.local
	}
	if a.array {
		return column.Type{Kind: column.List, Elem: &t}
	}
	return t
}

// numericType unpacks a modifier: after 4 is taken off, 16 bits of precision and 11 of signed scale.
func numericType(modifier int32) column.Type {
	if modifier < 0 {
		return column.Type{Kind: column.Decimal, Width: maxWidth, Scale: looseScale}
	}
	precision, scale := int((modifier-4)>>16), int((modifier-4)<<21>>21)
	whole, scale := max(precision-scale, 0), max(scale, 0)
	if whole+scale > maxWidth {
		return column.Type{Kind: column.Varchar}
	}
	return column.Type{Kind: column.Decimal, Width: whole + scale, Scale: scale}
}

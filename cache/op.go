package cache

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/fieldop"
)

// An Op is one operation on one field of a record. The operations of a call to Operate apply
// in order, all or nothing, and each has a [Result].
//
// A field that holds nil counts as missing. The empty field name stands for the record itself,
// where that is a scalar or a list. Values are encoded when the Op is made, so it may be kept
// and used again; a value that cannot be encoded is reported by the call that uses the Op.
type Op struct {
	op  fieldop.Op
	err error
}

// Field reads a field. The result is its value, or nil if it is missing.
func Field(field string) Op { return newOp(fieldop.Get, field) }

// Set stores value in a field. Nil removes the field, and the record goes with its last field.
// The result is nil.
func Set(field string, value any) Op { return newOp(fieldop.Set, field).withValue(value) }

// Add adds a number to a field, which counts as 0 if it is missing. Two integers give an integer,
// or an error if it would overflow; any other numbers give a float. The result is the new value.
func Add(field string, amount any) Op { return newOp(fieldop.Add, field).withValue(amount) }

// Append adds to the end of a field that holds a string or bytes, or is missing.
// The result is the new length in bytes. For a list, see [ListField.Append].
func Append[T ~string | ~[]byte](field string, suffix T) Op {
	return newOp(fieldop.Append, field).withValue(notNil(suffix))
}

// Prepend is like [Append], but adds to the front.
func Prepend[T ~string | ~[]byte](field string, prefix T) Op {
	return newOp(fieldop.Prepend, field).withValue(notNil(prefix))
}

// notNil keeps a nil []byte from being encoded as nil.
func notNil[T ~string | ~[]byte](text T) T {
	if len(text) == 0 {
		return T("")
	}
	return text
}

func newOp(kind fieldop.Kind, field string) Op { return Op{op: fieldop.Op{Kind: kind, Field: field}} }

func (o Op) withValue(value any) Op {
	o.op.Value = o.encode(value)
	return o
}

func (o Op) withKey(key any) Op {
	o.op.Key = o.encode(key)
	return o
}

func (o Op) withIndex(index int) Op {
	o.op.Index = &index
	return o
}

// encode returns the encoding of one of o's operands, and keeps the first failure in o.
func (o *Op) encode(operand any) codec.Raw {
	raw, err := codec.Marshal(operand)
	o.err = cmp.Or(o.err, err)
	return raw
}

// A Result is what one [Op] gave.
type Result struct {
	raw codec.Raw
}

// ResultAs decodes a result as a T.
func ResultAs[T any](r Result) (T, error) {
	return codec.Unmarshal[T](bytes.Clone(r.raw)) // a decoded []byte aliases its source
}

// String returns the result as JSON.
func (r Result) String() string {
	text, _, err := codec.AppendJSON(nil, r.raw)
	if err != nil {
		return fmt.Sprintf("<%v>", err)
	}
	return string(text)
}

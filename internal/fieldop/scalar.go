package fieldop

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

var errOverflow = errors.New("the sum overflows 64 bits")

func get(_ *Op, field value) (outcome, error) {
	if absent(field) {
		return outcome{result: null()}, nil
	}
	return outcome{result: bytes.Clone(field)}, nil
}

func set(op *Op, _ value) (outcome, error) { return outcome{op.Value, null()}, nil }

func add(op *Op, field value) (outcome, error) {
	total, err := sum(field, op.Value)
	return outcome{total, total}, err
}

// concatenate appends or prepends. Strings and bytes mix, and the field keeps its kind.
func concatenate(op *Op, field value) (outcome, error) {
	extra, _ := head(op.Value)
	if extra.Kind != codec.String && extra.Kind != codec.Bytes {
		return outcome{}, mismatch("the value", extra, "a string or bytes")
	}
	old, _ := head(field)
	joined := slices.Concat(old.Data, extra.Data)
	if op.Kind == Prepend {
		copy(joined[copy(joined, extra.Data):], old.Data)
	}
	switch old.Kind {
	case codec.Nil:
		return outcome{op.Value, integer(len(joined))}, nil
	case codec.String:
		return outcome{msgp.AppendStringFromBytes(nil, joined), integer(len(joined))}, nil
	case codec.Bytes:
		return outcome{msgp.AppendBytes(nil, joined), integer(len(joined))}, nil
	}
	return outcome{}, mismatch("the stored value", old, "a string or bytes")
}

// sum adds amount to a stored number, which counts as 0 if it is absent.
func sum(stored, amount value) (value, error) {
	a, _ := head(stored)
	b, _ := head(amount)
	if a.Kind == codec.Nil {
		a = codec.Token{Kind: codec.Int}
	}
	switch {
	case !b.Kind.Numeric():
		return nil, mismatch("the amount", b, "a number")
	case !a.Kind.Numeric():
		return nil, mismatch("the stored value", a, "a number")
	case isInteger(&a) && isInteger(&b):
		return sumIntegers(&a, &b)
	}
	return sumFloats(&a, &b)
}

func isInteger(t *codec.Token) bool { return t.Kind == codec.Int || t.Kind == codec.Uint }

// sumIntegers stays within int64, which is what most readers decode into, unless one of its
// operands is already beyond it.
func sumIntegers(a, b *codec.Token) (value, error) {
	total := make(value, 0, msgp.Int64Size)
	if a.Kind == codec.Int && b.Kind == codec.Int {
		n := a.Int() + b.Int()
		if (n < a.Int()) != (b.Int() < 0) {
			return nil, errOverflow
		}
		return codec.AppendInt(total, n), nil
	}
	n, carry := bits.Add64(a.Uint(), b.Uint(), 0)
	negative := func(t *codec.Token) bool { return t.Kind == codec.Int && t.Int() < 0 }
	if carry != 0 && !negative(a) && !negative(b) {
		return nil, errOverflow
	}
	return msgp.AppendUint64(total, n), nil
}

func sumFloats(a, b *codec.Token) (value, error) {
	for _, t := range [...]*codec.Token{a, b} {
		if t.Kind == codec.Decimal && t.Float() != 0 && !bytes.ContainsAny(t.Data, ".eE") {
			return nil, fmt.Errorf("the integer %.40s does not fit in 64 bits", string(t.Data))
		}
	}
	total := a.Float() + b.Float()
	if math.IsInf(total, 0) || math.IsNaN(total) { // no later sum could undo that
		return nil, errors.New("the sum is not a finite number")
	}
	return msgp.AppendFloat64(nil, total), nil
}

package codec

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr
}

func integerPlan[N integer]() plan { return plan{encodeInteger[N], decodeInteger[N]} }

func encodeInteger[N integer](dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	n := *(*N)(p)
	if n < 0 {
		return msgp.AppendInt64(dst, int64(n)), nil
	}
	return msgp.AppendUint64(dst, uint64(n)), nil
}

// AppendInt appends an integer as a codec does, which gives equal ones equal bytes whatever their types.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return msgp.AppendInt64(dst, n)
	}
	return msgp.AppendUint64(dst, uint64(n))
}

func decodeInteger[N integer](src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	if len(src) > 0 && src[0] <= math.MaxInt8 { // it is its own encoding, and fits every N
		*(*N)(p) = N(src[0])
		return src[1:], nil
	}
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	kind, bits := t.Kind, t.bits
	if kind != Int {
		if kind, bits = t.whole(); kind == invalid {
			return rest, s.refuse(t, wholeNumber[N](t))
		}
	}
	n, negative := N(bits), kind == Int && int64(bits) < 0
	if uint64(n) != bits || (n < 0) != negative {
		return nil, s.refuse(t, wholeNumber[N](t))
	}
	*(*N)(p) = n
	return rest, nil
}

// wholeNumber says what an N holds, with its range only if that is why t does not fit.
func wholeNumber[N integer](t Token) string {
	if f := t.Float(); !t.Kind.Numeric() || f != math.Trunc(f) {
		return "a whole number"
	}
	least, most := N(0), ^N(0)
	if most < 0 {
		least = most << (8*unsafe.Sizeof(most) - 1)
		most = ^least
	}
	return fmt.Sprintf("a whole number from %d to %d", least, most)
}

// whole returns t as an Int or Uint if it is exactly one, and otherwise the invalid kind.
func (t *Token) whole() (Kind, uint64) {
	if t.Kind == Int || t.Kind == Uint {
		return t.Kind, t.bits
	}
	f := t.Float()
	switch {
	case f != math.Trunc(f) || f < -(1<<63) || f > 1<<64:
		return invalid, 0
	case t.Kind == Decimal: // f may have been rounded
		return wholeDecimal(string(t.Data))
	case f < 1<<63:
		return Int, uint64(int64(f))
	case f < 1<<64:
		return Uint, uint64(f)
	}
	return invalid, 0
}

func wholeDecimal(text string) (Kind, uint64) {
	if r, ok := new(big.Rat).SetString(text); ok && r.IsInt() {
		switch n := r.Num(); {
		case n.IsInt64():
			return Int, uint64(n.Int64())
		case n.IsUint64():
			return Uint, n.Uint64()
		}
	}
	return invalid, 0
}

// Float returns the float64 nearest to t, or NaN if t is not a number.
func (t *Token) Float() float64 {
	switch t.Kind {
	case Float64:
		return math.Float64frombits(t.bits)
	case Float32:
		return float64(math.Float32frombits(uint32(t.bits)))
	case Int:
		return float64(int64(t.bits))
	case Uint:
		return float64(t.bits)
	case Decimal:
		f, _ := strconv.ParseFloat(alias(t.Data), 64) // Read checked the syntax; overflow gives Inf
		return f
	}
	return math.NaN()
}

func encodeFloat32(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	return msgp.AppendFloat32(dst, *(*float32)(p)), nil
}

func encodeFloat64(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	return msgp.AppendFloat64(dst, *(*float64)(p)), nil
}

func decodeFloat64(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	if len(src) < 9 || src[0] != leadFloat64 {
		return decodeFloat[float64](src, p, s)
	}
	*(*uint64)(p) = binary.BigEndian.Uint64(src[1:])
	return src[9:], nil
}

func decodeFloat[F float32 | float64](src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	if !t.Kind.Numeric() {
		return rest, s.refuse(t, "a number")
	}
	f := t.Float()
	if math.IsInf(float64(F(f)), 0) && (t.Kind == Decimal || !math.IsInf(f, 0)) {
		return nil, s.refuse(t, fmt.Sprintf("a number that fits a %T", F(0)))
	}
	*(*F)(p) = F(f)
	return rest, nil
}

var numberType = reflect.TypeFor[json.Number]()

func encodeNumber(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	text := []byte(*(*json.Number)(p))
	if len(text) == 0 {
		return msgp.AppendNil(dst), nil
	}
	if !isNumber(text) {
		return nil, fmt.Errorf("%q is not a number", shorten(string(text)))
	}
	return appendNumber(dst, text), nil
}

func decodeNumber(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	if !t.Kind.Numeric() || !t.finite() {
		return rest, s.refuse(t, "a number")
	}
	*(*json.Number)(p) = json.Number(t.appendText(nil))
	return rest, nil
}

// finite reports whether JSON has a way to write the numeric token t.
func (t *Token) finite() bool {
	return t.Kind != Float32 && t.Kind != Float64 || math.Abs(t.Float()) <= math.MaxFloat64
}

// isNumber reports whether text is a JSON number with no space around it.
func isNumber(text []byte) bool {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return json.Valid(text) && (text[0] == '-' || isDigit(text[0])) && isDigit(text[len(text)-1])
}

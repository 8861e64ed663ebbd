package postgres

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// A decoder appends the value that the server's text stands for.
type decoder func(dst, text []byte) (out []byte, ok bool)

// decoderFor returns how to read a kind for a column of a type. A VARCHAR takes the text of any.
func decoderFor(k kind, t *column.Type, types *pgtype.Map) decoder {
	switch {
	case k.array && t.Kind == column.List:
		return arrayDecoder(decoderFor(kind{oid: k.oid}, t.Elem, types), types)
	case k.array:
		return decodeText
	case t.Kind == column.JSON || t.Kind == column.List || t.Kind == column.Struct: // as they are written
		return decodeJSON
	case k.oid == pgtype.BPCharOID:
		return func(dst, text []byte) ([]byte, bool) { return decodeText(dst, bytes.TrimRight(text, " ")) }
	case t.Kind == column.Varchar:
		return decodeText
	}
	if decode := decoders[scalars[k.oid].local]; decode != nil {
		return decode
	}
	return decodeText
}

var decoders = map[column.Kind]decoder{
	column.Boolean:     func(dst, text []byte) ([]byte, bool) { return msgp.AppendBool(dst, string(text) == "t"), true },
	column.SmallInt:    decodeInt,
	column.Integer:     decodeInt,
	column.BigInt:      decodeInt,
	column.UInteger:    decodeInt,
	column.Float:       decodeFloat32,
	column.Double:      decodeFloat64,
	column.Decimal:     decodeNumeric,
	column.Blob:        decodeBytes,
	column.JSON:        decodeJSON,
	column.Date:        decodeDate,
	column.Timestamp:   decodeTimestamp,
	column.TimestampTZ: decodeTimestamp,
	column.Interval:    decodeInterval,
}

func decodeText(dst, text []byte) ([]byte, bool) { return msgp.AppendStringFromBytes(dst, text), true }

func decodeInt(dst, text []byte) ([]byte, bool) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	return msgp.AppendInt64(dst, n), err == nil
}

func decodeFloat32(dst, text []byte) ([]byte, bool) {
	f, err := strconv.ParseFloat(string(text), 32)
	return msgp.AppendFloat32(dst, float32(f)), err == nil
}

func decodeFloat64(dst, text []byte) ([]byte, bool) {
	f, err := strconv.ParseFloat(string(text), 64)
	return msgp.AppendFloat64(dst, f), err == nil
}

func decodeNumeric(dst, text []byte) ([]byte, bool) {
	if bytes.ContainsAny(text, "NI") { // NaN, Infinity
		return decodeFloat64(dst, text)
	}
	return codec.AppendDecimal(dst, text), true
}

func decodeBytes(dst, text []byte) ([]byte, bool) {
	digits, ok := bytes.CutPrefix(text, []byte(`\x`))
	dst, err := hex.AppendDecode(msgp.AppendBytesHeader(dst, uint32(len(digits)/2)), digits)
	return dst, ok && err == nil
}

func decodeJSON(dst, text []byte) ([]byte, bool) {
	value, err := codec.FromJSON[codec.Raw](text)
	return append(dst, value...), err == nil
}

// The server's mark of a year before 1, and DuckDB's.
const remoteBC, localBC = " BC", " (BC)"

func decodeDate(dst, text []byte) ([]byte, bool) {
	if day, bc := bytes.CutSuffix(text, []byte(remoteBC)); bc {
		return msgp.AppendString(dst, string(day)+localBC), true
	}
	return decodeText(dst, text)
}

// decodeTimestamp reads YEAR-MM-DD HH:MM:SS[.FRACTION][+00][ BC], whose year may be too long for package time.
func decodeTimestamp(dst, text []byte) ([]byte, bool) {
	if bytes.HasSuffix(text, []byte("infinity")) {
		return decodeText(dst, text)
	}
	text, bc := bytes.CutSuffix(text, []byte(remoteBC))
	text, fraction, _ := bytes.Cut(bytes.TrimSuffix(text, []byte("+00")), []byte("."))
	micros := []byte("000000")
	at := len(text) - len("-01-02 15:04:05")
	if at < 4 || text[at] != '-' || copy(micros, fraction) < len(fraction) {
		return dst, false
	}
	var parts [7]int
	for i, digits := range [...][]byte{text[:at], text[at+1:][:2], text[at+4:][:2], text[at+7:][:2], text[at+10:][:2], text[at+13:], micros} {
		var err error
		if parts[i], err = strconv.Atoi(string(digits)); err != nil {
			return dst, false
		}
	}
	if bc {
		parts[0] = 1 - parts[0]
	}
	when := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 1000*parts[6], time.UTC)
	return msgp.AppendTimeExt(dst, when), true
}

var intervalWords = strings.NewReplacer("mon", "month", "+", "")

func decodeInterval(dst, text []byte) ([]byte, bool) {
	return msgp.AppendString(dst, intervalWords.Replace(string(text))), true
}

// arrayDecoder refuses bounds that do not start at 1, as an index would then mean another element.
func arrayDecoder(elem decoder, types *pgtype.Map) decoder {
	return func(dst, text []byte) ([]byte, bool) {
		var array pgtype.Array[pgtype.Text]
		if types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array) != nil || bytes.HasPrefix(text, []byte("[")) {
			return dst, false
		}
		if len(array.Dims) == 0 {
			return msgp.AppendArrayHeader(dst, 0), true
		}
		return appendArray(dst, array.Dims, array.Elements, elem)
	}
}

func appendArray(dst []byte, dims []pgtype.ArrayDimension, elements []pgtype.Text, elem decoder) (out []byte, ok bool) {
	switch {
	case len(dims) == 0 && elements[0].Valid:
		return elem(dst, []byte(elements[0].String))
	case len(dims) == 0:
		return msgp.AppendNil(dst), true
	}
	dst = msgp.AppendArrayHeader(dst, uint32(dims[0].Length))
	for slice := range slices.Chunk(elements, len(elements)/int(dims[0].Length)) {
		if dst, ok = appendArray(dst, dims[1:], slice, elem); !ok {
			return dst, false
		}
	}
	return dst, true
}

package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

const (
	secondsPerDay = 24 * 60 * 60
	beforeChrist  = " (BC)"
)

// The finite times that DuckDB can both hold and print.
var (
	firstMicro, lastMicro = time.UnixMicro(-9223372022400000000), time.UnixMicro(math.MaxInt64 - 1)
	firstNano, lastNano   = time.Unix(0, -9223286400000000000), time.Unix(0, math.MaxInt64-1)
)

func infinite(v *value) bool {
	return v.Kind == codec.String && (string(v.Data) == "infinity" || string(v.Data) == "-infinity")
}

func appendTimestamp(dst []byte, kind column.Kind, v *value) (out []byte, ok bool) {
	if infinite(v) {
		return msgp.AppendStringFromBytes(dst, v.Data), true
	}
	if isCell(v) {
		return append(dst, v.raw...), true
	}
	when, ok := v.Instant()
	first, last := firstNano, lastNano
	if kind != column.TimestampNS {
		first, last = firstMicro, lastMicro
		when = when.Add(-time.Duration(when.Nanosecond()) % time.Microsecond)
	}
	return msgp.AppendTimeExt(dst, when), ok && !when.Before(first) && !when.After(last)
}

// isCell reports whether v is a time that all kinds of timestamp take as it is, which most are:
// whole microseconds between 1970 and 2106, in msgpack's shortest form.
func isCell(v *value) bool {
	switch {
	case v.Kind != codec.Time:
		return false
	case len(v.raw) == 2+4:
		return binary.BigEndian.Uint32(v.Data) > 0
	case len(v.raw) == 2+8:
		both := binary.BigEndian.Uint64(v.Data)
		nanos, seconds := both>>34, both&(1<<34-1)
		return nanos > 0 && nanos%1000 == 0 && seconds <= math.MaxUint32
	}
	return false
}

func appendDate(dst []byte, v *value) (out []byte, ok bool) {
	if infinite(v) {
		return msgp.AppendStringFromBytes(dst, v.Data), true
	}
	day, ok := dateOf(v)
	if !ok {
		return dst, false
	}
	year, month, date := day.Date()
	text := appendPadded(make([]byte, 0, 24), int64(max(year, 1-year)), 4)
	text = appendPadded(append(text, '-'), int64(month), 2)
	text = appendPadded(append(text, '-'), int64(date), 2)
	if year < 1 {
		text = append(text, beforeChrist...)
	}
	return msgp.AppendStringFromBytes(dst, text), true
}

// dateOf returns the midnight in UTC that a time is, or that a date's text names.
func dateOf(v *value) (day time.Time, ok bool) {
	if day, ok = v.Instant(); !ok && v.Kind == codec.String {
		day, ok = parseDate(v.Data)
	}
	days := day.Unix() / secondsPerDay
	return day, ok && day.Unix()%secondsPerDay == 0 && day.Nanosecond() == 0 && max(days, -days) < math.MaxInt32
}

// parseDate reads what DuckDB prints, which has more years than package time reads.
func parseDate(text []byte) (day time.Time, ok bool) {
	text, bc := bytes.CutSuffix(text, []byte(beforeChrist))
	at := len(text) - len("-01-02")
	if at < 4 || at > 7 || text[at] != '-' || text[at+3] != '-' {
		return day, false
	}
	year, month, date := natural(text[:at]), natural(text[at+1:at+3]), natural(text[at+4:])
	if year < 1 {
		return day, false
	}
	if bc {
		year = 1 - year
	}
	day = time.Date(int(year), time.Month(month), int(date), 0, 0, 0, 0, time.UTC)
	return day, 1 <= month && month <= 12 && int64(day.Day()) == date
}

// natural returns the number that 1 to 18 digits spell, or else -1.
func natural[S spelling](digits S) (n int64) {
	if len(digits) == 0 || len(digits) > 18 {
		return -1
	}
	for i := range len(digits) {
		c := digits[i]
		if c < '0' || c > '9' {
			return -1
		}
		n = 10*n + int64(c-'0')
	}
	return n
}

func appendPadded(dst []byte, n int64, width int) []byte {
	for limit := int64(10); width > 1; limit, width = 10*limit, width-1 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}

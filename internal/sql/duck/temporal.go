package duck

import (
	"bytes"
	"math"
	"strconv"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

// The infinities are the largest integer of a type, and its negative.
const (
	infinity      = "infinity"
	minusInfinity = "-infinity"
)

// appendTimestamp appends the cell for n units since 1970.
func appendTimestamp(dst []byte, n int64, unit time.Duration) []byte {
	switch n {
	case math.MaxInt64:
		return msgp.AppendString(dst, infinity)
	case -math.MaxInt64:
		return msgp.AppendString(dst, minusInfinity)
	}
	perSecond := int64(time.Second / unit)
	return msgp.AppendTimeExt(dst, time.Unix(n/perSecond, n%perSecond*int64(unit)))
}

// ticks returns a timestamp's cell in whole micro- or nanoseconds since 1970, if it is in range.
func ticks(t *codec.Token, unit time.Duration) (int64, bool) {
	if t.Kind == codec.String {
		switch string(t.Data) {
		case infinity:
			return math.MaxInt64, true
		case minusInfinity:
			return -math.MaxInt64, true
		}
	}
	when, ok := t.Instant()
	n, perSecond := when.UnixMicro(), int64(time.Second/time.Microsecond)
	if unit == time.Nanosecond {
		n, perSecond = when.UnixNano(), int64(time.Second)
	}
	wrapped := time.Unix(n/perSecond, n%perSecond*int64(unit)).Unix() != when.Unix()
	return n, ok && !wrapped && -math.MaxInt64 < n && n < math.MaxInt64
}

// The functions below print values as a cast to VARCHAR does.

func printDate(dst []byte, days int32) []byte {
	switch days {
	case math.MaxInt32:
		return append(dst, infinity...)
	case -math.MaxInt32:
		return append(dst, minusInfinity...)
	}
	year, month, day := time.Unix(int64(days)*24*60*60, 0).UTC().Date()
	era := ""
	if year < 1 {
		year, era = 1-year, " (BC)"
	}
	dst = printPadded(dst, uint64(year), 4)
	dst = printPadded(append(dst, '-'), uint64(month), 2)
	dst = printPadded(append(dst, '-'), uint64(day), 2)
	return append(dst, era...)
}

func printTime(dst []byte, micros uint64) []byte  { return printClock(dst, micros/1e6, micros%1e6*1e3) }
func printTimeNS(dst []byte, nanos uint64) []byte { return printClock(dst, nanos/1e9, nanos%1e9) }

func printClock(dst []byte, seconds, nanos uint64) []byte {
	dst = printPadded(dst, seconds/3600, 2)
	dst = printPadded(append(dst, ':'), seconds/60%60, 2)
	dst = printPadded(append(dst, ':'), seconds%60, 2)
	if nanos == 0 {
		return dst
	}
	return bytes.TrimRight(printPadded(append(dst, '.'), nanos, 9), "0")
}

func printTimeTZ(dst []byte, stored capi.TimeTZ) []byte {
	parts := capi.FromTimeTZ(stored)
	clock, offset := capi.TimeTZStructMembers(&parts)
	local, sign := capi.ToTime(clock), byte('+')
	if offset < 0 {
		offset, sign = -offset, '-'
	}
	dst = printTime(dst, uint64(capi.TimeMembers(&local)))
	dst = printClock(append(dst, sign), uint64(offset), 0)
	return bytes.TrimSuffix(bytes.TrimSuffix(dst, []byte(":00")), []byte(":00"))
}

// printInterval wants an empty dst.
func printInterval(dst []byte, v interval) []byte {
	dst = printCount(dst, v.months/12, "year")
	dst = printCount(dst, v.months%12, "month")
	dst = printCount(dst, v.days, "day")
	switch {
	case v.micros < 0:
		return printTime(append(dst, '-'), -uint64(v.micros))
	case v.micros > 0, len(dst) == 0:
		return printTime(dst, uint64(v.micros))
	default:
		return bytes.TrimSuffix(dst, []byte(" "))
	}
}

func printCount(dst []byte, n int32, unit string) []byte {
	if n == 0 {
		return dst
	}
	dst = append(append(strconv.AppendInt(dst, int64(n), 10), ' '), unit...)
	if n != 1 && n != -1 {
		dst = append(dst, 's')
	}
	return append(dst, ' ')
}

func printPadded(dst []byte, n uint64, width int) []byte {
	for limit := uint64(10); width > 1; limit, width = limit*10, width-1 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendUint(dst, n, 10)
}

package table

import (
	"bytes"
	"math"
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

// Lengths of time, in microseconds.
const (
	second = 1_000_000
	minute = 60 * second
	hour   = 60 * minute
)

func appendTime(dst []byte, v *value) (out []byte, ok bool) {
	if v.Kind != codec.String {
		return dst, false
	}
	micros, ok := parseClock(v.Data)
	if !ok || micros > 24*hour {
		return dst, false
	}
	return msgp.AppendStringFromBytes(dst, appendClock(make([]byte, 0, 32), micros)), true
}

// parseClock reads hours, however many, with minutes, seconds and perhaps a fraction.
func parseClock(text []byte) (micros int64, ok bool) {
	text, fraction, dotted := bytes.Cut(text, []byte("."))
	at := len(text) - len(":04:05")
	if at < 2 || text[at] != ':' || text[at+3] != ':' || dotted && natural(fraction) < 0 {
		return 0, false
	}
	digits := []byte("000000")
	if fraction = bytes.TrimRight(fraction, "0"); copy(digits, fraction) < len(fraction) {
		return 0, false
	}
	h, m, s := natural(text[:at]), natural(text[at+1:at+3]), natural(text[at+4:])
	micros = h*hour + m*minute + s*second + natural(digits)
	return micros, min(h, m, s) >= 0 && max(m, s) < 60 && h <= math.MaxInt64/hour && micros >= 0
}

func appendClock(dst []byte, micros int64) []byte {
	dst = appendPadded(dst, micros/hour, 2)
	dst = appendPadded(append(dst, ':'), micros%hour/minute, 2)
	dst = appendPadded(append(dst, ':'), micros%minute/second, 2)
	if micros%second == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), micros%second, 6), "0")
}

// An interval has the three parts that SQL keeps apart.
type interval struct{ months, days, micros int64 }

var units = [...]string{"year", "month", "day"}

func appendInterval(dst []byte, v *value) (out []byte, ok bool) {
	if v.Kind != codec.String {
		return dst, false
	}
	span, ok := parseInterval(v.Data)
	if !ok {
		return dst, false
	}
	return msgp.AppendStringFromBytes(dst, span.appendText(make([]byte, 0, 80))), true
}

// parseInterval reads what DuckDB prints: counts of units in their order, and then a clock.
func parseInterval(text []byte) (span interval, ok bool) {
	words := bytes.Split(text, []byte(" "))
	var counts [len(units)]int64
	for i, unit := range units {
		if len(words) < 2 || string(bytes.TrimSuffix(words[1], []byte("s"))) != unit {
			continue
		}
		count, err := strconv.ParseInt(string(words[0]), 10, 32)
		if err != nil {
			return span, false
		}
		counts[i], words = count, words[2:]
	}
	span.months, span.days = 12*counts[0]+counts[1], counts[2]
	if len(words) == 1 {
		clock, negative := bytes.CutPrefix(words[0], []byte("-"))
		if span.micros, ok = parseClock(clock); negative {
			span.micros = -span.micros
		}
	}
	return span, (ok || len(words) == 0) && span.months == int64(int32(span.months))
}

// appendText appends to an empty dst.
func (span interval) appendText(dst []byte) []byte {
	for i, count := range [...]int64{span.months / 12, span.months % 12, span.days} {
		if count == 0 {
			continue
		}
		dst = append(append(strconv.AppendInt(dst, count, 10), ' '), units[i]...)
		if max(count, -count) > 1 {
			dst = append(dst, 's')
		}
		dst = append(dst, ' ')
	}
	switch {
	case span.micros < 0:
		return appendClock(append(dst, '-'), -span.micros)
	case span.micros > 0 || len(dst) == 0:
		return appendClock(dst, span.micros)
	}
	return dst[:len(dst)-1]
}

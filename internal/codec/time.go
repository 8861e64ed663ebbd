package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

// oddZoneLayout extends RFC 3339 to offsets with seconds, which most zones had before about 1920.
const oddZoneLayout = time.RFC3339Nano + ":00"

var timeType = reflect.TypeFor[time.Time]()

// isTime also accepts types defined as time.Time, unless they have chosen another encoding.
func isTime(t reflect.Type) bool {
	return t == timeType || t.Kind() == reflect.Struct && t.ConvertibleTo(timeType) && !marshals(t)
}

// encodeTime writes a standard timestamp for UTC. That has no room for an offset,
// so any other time is written as text.
func encodeTime(dst []byte, p unsafe.Pointer, _ scope) ([]byte, error) {
	t := *(*time.Time)(p)
	if _, offset := t.Zone(); offset == 0 {
		return msgp.AppendTimeExt(dst, t), nil
	}
	var buf [len(oddZoneLayout)]byte
	text, err := appendZonedTime(buf[:0], t)
	return msgp.AppendStringFromBytes(dst, text), err
}

// encodeAnyTime marks a zoned time's text, since no Go type will tell its reader what it is.
func encodeAnyTime(dst []byte, t time.Time) ([]byte, error) {
	if _, offset := t.Zone(); offset == 0 {
		return msgp.AppendTimeExt(dst, t), nil
	}
	text, err := appendZonedTime(nil, t)
	return appendExtension(dst, extZonedTime, text), err
}

func appendZonedTime(dst []byte, t time.Time) ([]byte, error) {
	_, offset := t.Zone()
	minutes := max(offset, -offset) / 60
	if year := t.Year(); year < 0 || year > 9999 || minutes == 0 || minutes >= 24*60 {
		return nil, fmt.Errorf("RFC 3339 cannot express the time %s; convert it to UTC", t.String())
	}
	if offset%60 != 0 {
		return t.AppendFormat(dst, oddZoneLayout), nil
	}
	return t.AppendFormat(dst, time.RFC3339Nano), nil
}

func decodeTime(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	when, ok := t.time()
	if !ok {
		return rest, s.refuse(t, `a time such as "2006-01-02T15:04:05Z"`)
	}
	*(*time.Time)(p) = when
	return rest, nil
}

// time returns the time that t holds, in UTC or a fixed zone and never in Local.
func (t *Token) time() (time.Time, bool) {
	if t.Kind == Time && t.bits == extTimestamp {
		return parseTimestamp(t.Data)
	}
	if t.Kind != Time && t.Kind != String {
		return time.Time{}, false
	}
	when, err := time.ParseInLocation(time.RFC3339Nano, alias(t.Data), time.UTC)
	if err != nil {
		when, err = time.ParseInLocation(oddZoneLayout, alias(t.Data), time.UTC)
	}
	return when, err == nil
}

// Instant returns, in UTC, the time that t holds: as a Time, or as a String in RFC 3339, which
// is how a typed time with an offset is written. It is cheap enough to ask of every string.
func (t *Token) Instant() (time.Time, bool) {
	if t.Kind == Time && t.bits == extTimestamp {
		return parseTimestamp(t.Data)
	}
	const layout = "2006-01-02T15:04:05"
	if t.Kind != Time && (t.Kind != String || len(t.Data) <= len(layout) || t.Data[4] != '-' || t.Data[10] != 'T') {
		return time.Time{}, false
	}
	// The offset is read apart, because package time would allocate a zone for it.
	text := alias(t.Data)
	zone := strings.LastIndexAny(text, "Z+-")
	if zone < len(layout) {
		return time.Time{}, false
	}
	when, err := time.Parse(layout, text[:zone])
	offset, ok := parseOffset(text[zone:])
	return when.Add(-offset), ok && err == nil
}

// parseOffset reads Z, or a sign followed by hh:mm or hh:mm:ss.
func parseOffset(text string) (time.Duration, bool) {
	if text[0] == 'Z' {
		return 0, len(text) == 1
	}
	layout := "15:04"
	if len(text) > len("+15:04") {
		layout = time.TimeOnly
	}
	clock, err := time.Parse(layout, text[1:])
	offset := clock.Sub(clock.Truncate(24 * time.Hour))
	if text[0] == '-' {
		offset = -offset
	}
	return offset, err == nil
}

func parseTimestamp(b []byte) (time.Time, bool) {
	var seconds, nanos uint64
	switch len(b) {
	case 4:
		seconds = uint64(binary.BigEndian.Uint32(b))
	case 8:
		both := binary.BigEndian.Uint64(b)
		seconds, nanos = both&(1<<34-1), both>>34
	case 12:
		seconds, nanos = binary.BigEndian.Uint64(b[4:]), uint64(binary.BigEndian.Uint32(b))
	default:
		return time.Time{}, false
	}
	return time.Unix(int64(seconds), int64(nanos)).UTC(), nanos < 1e9
}

// decodeTypedDuration accepts "1m30s" as well as a count of nanoseconds.
func decodeTypedDuration(src []byte, p unsafe.Pointer, s scope) (rest []byte, err error) {
	var t Token
	if rest, err = t.Read(src); err != nil {
		return nil, err
	}
	if t.Kind.Numeric() {
		return decodeInteger[int64](src, p, s)
	}
	if *(*time.Duration)(p), err = time.ParseDuration(alias(t.Data)); err != nil {
		return nil, s.refuse(t, `a duration such as "1m30s"`)
	}
	return rest, nil
}

package parquet

import (
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tinylib/msgp/msgp"
)

const (
	secondsADay = 24 * 60 * 60
	julianEpoch = 2_440_588 // the Julian day of 1 January 1970
)

// unitOf returns 0 for a unit that is not known.
func unitOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	case *format.NanoSeconds:
		return time.Nanosecond
	}
	return 0
}

func fromDate(dst []byte, v pq.Value) ([]byte, error) {
	return msgp.AppendTimeExt(dst, time.Unix(signed(v)*secondsADay, 0)), nil
}

// fromInt96 reads the nanoseconds of a day, and then the day.
func fromInt96(dst []byte, v pq.Value) ([]byte, error) {
	words := v.Int96()
	return msgp.AppendTimeExt(dst, time.Unix((int64(int32(words[2]))-julianEpoch)*secondsADay, words.Int64())), nil
}

func fromTimestamp(unit time.Duration) converter {
	return func(dst []byte, v pq.Value) ([]byte, error) {
		n, perSecond := signed(v), int64(time.Second/unit)
		return msgp.AppendTimeExt(dst, time.Unix(n/perSecond, n%perSecond*int64(unit))), nil
	}
}

// fromTimeOfDay gives text, which unlike a count carries its unit.
func fromTimeOfDay(unit time.Duration) converter {
	return func(dst []byte, v pq.Value) ([]byte, error) {
		n, day := signed(v), int64(secondsADay*time.Second/unit)
		switch {
		case n < 0 || n > day:
			return nil, damaged("a time of day is outside the day")
		case n == day:
			return msgp.AppendString(dst, "24:00:00"), nil
		}
		return msgp.AppendStringFromBytes(dst, time.Unix(0, n*int64(unit)).UTC().AppendFormat(make([]byte, 0, 18), "15:04:05.999999999")), nil
	}
}

package parquet

import (
	"bytes"
	"math"
	"time"
	"unicode/utf8"

	"github.com/grid/grid/internal/codec"
)

// Traits are what decides a column's type besides the kinds of its values.
type traits struct {
	flags        trait
	whole, scale int // the most digits that a decimal has before its point and after it
}

type trait uint8

const (
	negative     trait = 1 << iota // an integer below zero
	beyondDouble                   // an integer or decimal that a double would round
	exponent                       // a decimal such as 1e5
	notUTF8
	notTime      // a string that is no time
	beyondMicros // a time that a count of microseconds cannot hold
	beyondNanos
	long // a string or binary value of more than maxShort bytes
)

const maxShort = 4 << 10

func (s traits) has(t trait) bool { return s.flags&t != 0 }

func (s *traits) set(t trait, when bool) {
	if when {
		s.flags |= t
	}
}

func (s *traits) absorb(other traits) {
	*s = traits{s.flags | other.flags, max(s.whole, other.whole), max(s.scale, other.scale)}
}

func (s *traits) note(t *codec.Token) {
	switch t.Kind {
	case codec.Int, codec.Uint:
		s.set(negative, t.Kind == codec.Int && t.Int() < 0)
		s.set(beyondDouble, !t.FitsFloat(64))
	case codec.Decimal:
		whole, scale := measure(t.Data)
		s.absorb(traits{whole: whole, scale: scale})
		s.set(exponent, bytes.ContainsAny(t.Data, "eE"))
		s.set(beyondDouble, !t.FitsFloat(64))
	case codec.Bytes:
		s.set(long, len(t.Data) > maxShort)
	case codec.String:
		s.set(long, len(t.Data) > maxShort)
		s.set(notUTF8, !utf8.Valid(t.Data))
		if !s.has(notTime) {
			s.noteTime(t)
		}
	case codec.Time:
		s.noteTime(t)
	}
}

func (s *traits) noteTime(t *codec.Token) {
	when, ok := t.Instant()
	s.set(notTime, !ok)
	s.set(beyondMicros, ok && !counts(when, time.Microsecond))
	s.set(beyondNanos, ok && !counts(when, time.Nanosecond))
}

// counts reports whether an int64 of units since 1970 holds the time exactly.
func counts(when time.Time, unit time.Duration) bool {
	most := math.MaxInt64 / int64(time.Second/unit)
	return -most <= when.Unix() && when.Unix() < most && when.Nanosecond()%int(unit) == 0
}

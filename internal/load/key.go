package load

import (
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record"
)

// A keyer finds the keys of rows.
type keyer struct {
	wanted  []string // the fields as the user named them
	spelled []string // and as the first row does
}

// key returns the key of a row.
func (k *keyer) key(row object) ([]string, error) {
	key := make([]string, len(k.wanted))
	for i, name := range k.wanted {
		m, err := row.find(name)
		if err != nil {
			return nil, err
		}
		if key[i], err = keyPart(m.value); err == nil && key[i] == "" {
			err = errEmptyKey
		}
		if err != nil {
			return nil, fmt.Errorf("the key field %q %w", m.name, err)
		}
		if i == len(k.spelled) {
			k.spelled = append(k.spelled, strings.Clone(m.name))
		}
	}
	return key, nil
}

func (k *keyer) fields() []string {
	if k.spelled == nil {
		return k.wanted
	}
	return k.spelled
}

var errEmptyKey = errors.New("is empty or null; fill it in, or remove the row")

// keyPart returns the text by which people and programs will ask for a value that is part of a key.
// Its error continues a sentence that starts with that part.
func keyPart(value codec.Raw) (string, error) {
	kind := kindOf(value)
	if kind == codec.Nil {
		return "", errEmptyKey
	}
	var room [64]byte
	printed, _, err := codec.AppendText(room[:0], value)
	switch text := string(printed); {
	case err != nil:
		return "", err
	case kind == codec.List || kind == codec.Map:
		return "", fmt.Errorf("is %.60s, but must be a string or an integer", text)
	case kind.Numeric():
		return integerPart(text)
	case kind == codec.Time:
		return timePart(value)
	default:
		return text, nil
	}
}

func integerPart(number string) (string, error) {
	digits, ok := integerOf(number)
	if !ok {
		return "", fmt.Errorf("is %.60s, but must be a string or an integer in digits; quote it in JSON, or pass --text for a CSV column", number)
	}
	return digits, nil
}

// timePart gives every spelling of one instant the same text, which for a date is just the date.
func timePart(value codec.Raw) (string, error) {
	t, err := codec.Unmarshal[time.Time](value)
	return strings.TrimSuffix(t.UTC().Format(time.RFC3339Nano), "T00:00:00Z"), err
}

// errNoKey asks for the key of rows that have these fields.
func errNoKey(fields []string) error {
	return fmt.Errorf("name the field that identifies a record with --key FIELD; the fields are %s", record.List(fields))
}

// A place is where a row starts.
type place struct {
	source int // an index of loader.sources
	line   int64
}

// A keySet remembers where each key was seen. It keeps 128-bit hashes, so that its size does not
// depend on that of the keys. A collision is too unlikely to happen, and would refuse a load, not damage it.
type keySet struct {
	seeds  [2]maphash.Seed
	places map[[2]uint64]int64 // the source above lineBits, and the line in them
}

const lineBits = 40

func newKeySet() *keySet {
	return &keySet{[2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, map[[2]uint64]int64{}}
}

// add notes the place of a key, unless it is taken, and then returns the place that took it.
func (s *keySet) add(key []string, p place) (first place, taken bool) {
	type chain struct {
		before uint64
		part   string
	}
	var hash [2]uint64
	for _, part := range key {
		for i, seed := range s.seeds {
			hash[i] = maphash.Comparable(seed, chain{hash[i], part})
		}
	}
	packed, taken := s.places[hash]
	if !taken {
		s.places[hash] = int64(p.source)<<lineBits | p.line
	}
	return place{int(packed >> lineBits), packed & (1<<lineBits - 1)}, taken
}

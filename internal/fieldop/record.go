package fieldop

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
)

func checkRecord(record []byte) error {
	if record == nil {
		return nil
	}
	if err := check(record); err != nil {
		return fmt.Errorf("the record is damaged: %w", err)
	}
	return nil
}

// fieldsOf returns the number of fields in a record, and their names and values in turn.
func fieldsOf(record []byte) (count int, body []byte, err error) {
	t, body := head(record)
	switch t.Kind {
	case codec.Nil:
		return 0, nil, nil
	case codec.Map:
		return t.Len(), body, nil
	}
	return 0, nil, fmt.Errorf("the record is %s, which has no fields", classOf(t.Kind))
}

// A place is where a field is in a record, or where it would go.
type place struct {
	name          string // empty for the record itself
	value         value
	others        int    // the number of other fields
	before, after []byte // those fields
}

// locate finds a field in a well-formed record.
func locate(record []byte, name string) (place, error) {
	if name == "" {
		if t, _ := head(record); t.Kind == codec.Map {
			return place{}, errNeedsField
		}
		return place{value: record}, nil
	}
	count, body, err := fieldsOf(record)
	for rest := body; len(rest) > 0; {
		field, after := cutEntry(rest)
		if key, _ := head(field.key); key.Kind == codec.String && string(key.Data) == name {
			return place{name, field.value, count - 1, body[:len(body)-len(rest)], after}, nil
		}
		rest = after
	}
	return place{name: name, others: count, before: body}, err
}

// replace returns a new record with v in this place, or nil if that leaves nothing.
func (p *place) replace(v value) []byte {
	count := p.others
	if !absent(v) {
		count++
	}
	if count == 0 {
		return nil
	}
	if p.name == "" {
		return bytes.Clone(v)
	}
	const headers = msgp.MapHeaderSize + msgp.StringPrefixSize
	record := make([]byte, 0, headers+len(p.before)+len(p.name)+len(v)+len(p.after))
	record = append(msgp.AppendMapHeader(record, uint32(count)), p.before...)
	if !absent(v) {
		record = append(msgp.AppendString(record, p.name), v...)
	}
	return append(record, p.after...)
}

// Merge returns record with the top-level fields of the map fields set in it; those that are
// nil are removed. A nil record is an absent one, and updated is nil if no field is left.
func Merge(record, fields []byte) (updated []byte, err error) {
	if err := checkRecord(record); err != nil {
		return nil, err
	}
	if err := check(fields); err != nil {
		return nil, fmt.Errorf("the fields to merge are damaged: %w", err)
	}
	t, changes := head(fields)
	if t.Kind != codec.Map && t.Kind != codec.Nil {
		return nil, mismatch("the value to merge", t, "a map of fields")
	}
	count, body, err := fieldsOf(record)
	if err != nil {
		return nil, err
	}
	merged := overlay(appendEntries(nil, count, body), appendEntries(nil, t.Len(), changes))
	if len(merged) == 0 {
		return nil, nil
	}
	return encodeMap(merged), nil
}

// overlay gives fields the values in changes, puts new ones last, and drops those set to nil.
func overlay(fields, changes []item) []item {
	positions := make(map[string]int, len(fields))
	for i, field := range fields {
		positions[identity(field.key)] = i
	}
	for _, change := range changes {
		if absent(change.value) {
			change.value = nil // unlike an encoded nil, which an untouched field keeps
		}
		name := identity(change.key)
		if i, ok := positions[name]; ok {
			fields[i].value = change.value
		} else {
			positions[name] = len(fields)
			fields = append(fields, change)
		}
	}
	return slices.DeleteFunc(fields, func(field item) bool { return field.value == nil })
}

// identity is the same for all of the ways that msgpack has to encode one name.
func identity(key value) string {
	if t, _ := head(key); t.Kind == codec.String {
		return `"` + string(t.Data)
	}
	return "#" + string(key)
}

// Project appends to dst a map of those of the named fields that record has, in the record's
// order. On error it returns dst as it was.
func Project(dst, record []byte, fields []string) ([]byte, error) {
	if err := checkRecord(record); err != nil {
		return dst, err
	}
	_, body, err := fieldsOf(record)
	if err != nil {
		return dst, err
	}
	start, count := len(dst), uint32(0)
	for len(body) > 0 {
		var field item
		field, body = cutEntry(body)
		key, _ := head(field.key)
		if key.Kind == codec.String && slices.ContainsFunc(fields, func(name string) bool { return name == string(key.Data) }) {
			dst = append(append(dst, field.key...), field.value...)
			count++
		}
	}
	var room [msgp.MapHeaderSize]byte
	return slices.Insert(dst, start, msgp.AppendMapHeader(room[:0], count)...), nil
}

package cacheop

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/fieldop"
	"github.com/grid/grid/internal/limit"
	"github.com/grid/grid/internal/viewfile"
)

// A Kind is what an [Op] does.
type Kind uint8

// The kinds of operation.
const (
	Get Kind = iota
	Head
	Put
	Merge
	Delete
	Touch
	Operate
)

// A Need is a condition on whether the record exists.
type Need uint8

// The conditions on existence. They are bits: both together always fail.
const (
	Either Need = iota
	Present
	Absent
)

// The TTLs of an [Op] that are not durations. Zero is the namespace's default.
const (
	Never time.Duration = -1
	Keep  time.Duration = -2
)

// An Op is one operation on one record.
type Op struct {
	Cache   int           `json:"c,omitempty"` // in the request's list
	Entry   string        `json:"k"`
	Kind    Kind          `json:"o,omitempty"`
	Value   codec.Raw     `json:"v,omitempty"`
	Fields  []string      `json:"f,omitempty"` // to get
	Steps   []fieldop.Op  `json:"s,omitempty"`
	TTL     time.Duration `json:"t,omitempty"`
	Expires int64         `json:"x,omitempty"` // in place of a TTL

	Need  Need    `json:"n,omitempty"`
	Equal *uint64 `json:"e,omitempty"` // the generation must be this; zero is absent
	Below *uint64 `json:"b,omitempty"` // the generation must be less than this
}

// Writes reports whether the operation may change its record.
func (op *Op) Writes() bool {
	return op.Kind != Get && op.Kind != Head && (op.Kind != Operate || fieldop.Writes(op.Steps))
}

// A Result is the outcome of an [Op], with the record's header as it left it.
type Result struct {
	Failure    *Failure    `json:"x,omitempty"`
	Existed    bool        `json:"i,omitempty"` // before the operation
	Generation uint64      `json:"g,omitempty"` // zero if there is no record
	Expires    int64       `json:"t,omitempty"`
	Value      codec.Raw   `json:"v,omitempty"`
	Steps      []codec.Raw `json:"s,omitempty"`
}

// State is a record, or with a nil Value its absence.
type State = viewfile.Record

// apply returns the record after the operation, and whether it must be written.
// The result shares no memory with the record.
func (op *Op) apply(stored State, now int64, defaultTTL time.Duration) (next State, write bool, res Result) {
	if next = stored; stored.Expired(now) {
		next = State{}
	}
	res.Existed = next.Value != nil
	if res.Failure = op.check(next); res.Failure != nil {
		return next, false, res
	}
	var err error
	switch op.Kind {
	case Get:
		res.Value, err = Select(nil, next.Value, op.Fields)
	case Delete:
		next.Value, write = nil, res.Existed
	case Touch:
		next.Value, write = bytes.Clone(next.Value), res.Existed
	case Put:
		next.Value, write = op.Value, true
	case Merge:
		next.Value, err = fieldop.Merge(next.Value, op.Value)
		write = next.Value != nil || res.Existed
	case Operate:
		var changed bool
		next.Value, changed, res.Steps, err = fieldop.Apply(next.Value, op.Steps)
		if write = changed || (res.Existed && op.Writes()); write && !changed {
			next.Value = bytes.Clone(next.Value)
		}
	}
	if write && err == nil {
		next.Expires, err = op.expiry(next, res.Existed, now, defaultTTL), CheckValue(next.Value)
	}
	if err != nil {
		return stored, false, Result{Failure: &Failure{Code: Invalid, Message: err.Error()}}
	}
	return next, write, res
}

func (op *Op) check(record State) *Failure {
	switch {
	case op.Need&Present != 0 && record.Value == nil:
		return &Failure{Code: NotFound}
	case op.Need&Absent != 0 && record.Value != nil:
		return &Failure{Code: Exists}
	case op.Equal != nil && *op.Equal != record.Generation, op.Below != nil && *op.Below <= record.Generation:
		return &Failure{Code: Conflict, Message: fmt.Sprint("the record's generation is ", record.Generation)}
	}
	return nil
}

func (op *Op) expiry(record State, existed bool, now int64, defaultTTL time.Duration) int64 {
	if op.Expires != 0 {
		return op.Expires
	}
	ttl := op.TTL
	if ttl == Keep && existed {
		return record.Expires
	} else if ttl == Keep {
		ttl = 0
	}
	if ttl = cmp.Or(ttl, defaultTTL); ttl <= 0 {
		return 0
	}
	return now + max(ttl.Milliseconds(), 1)
}

// CheckValue says whether a value can be a record.
func CheckValue(value []byte) error {
	switch {
	case len(value) > limit.Record:
		return fmt.Errorf("a record of %d bytes is past the limit of %d MiB", len(value), limit.Record>>20)
	case len(value) == 1 && value[0] == 0xc0:
		return errors.New("a record cannot be nil; delete it instead")
	}
	return nil
}

// Select appends the chosen fields of a record, or all of it if none are chosen.
func Select(dst, record []byte, fields []string) ([]byte, error) {
	if len(fields) == 0 || record == nil {
		return append(dst, record...), nil
	}
	return fieldop.Project(dst, record, fields)
}

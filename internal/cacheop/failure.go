package cacheop

import (
	"context"
	"errors"
	"fmt"
)

// A Code is a way in which an operation or a request fails.
type Code uint8

// Only after Unknown may a write have taken effect.
const (
	Invalid Code = iota + 1
	NotFound
	Exists
	Conflict
	NoCache
	Replaced
	Unavailable // for now; the request may be sent again
	Unknown
	Full
)

// A Failure is an error that travels. It matches any other with the same code.
type Failure struct {
	Code    Code   `json:"code"`
	Message string `json:"message,omitempty"`
}

// Failf returns a failure with a message.
func Failf(code Code, format string, args ...any) *Failure {
	return &Failure{code, fmt.Sprintf(format, args...)}
}

// AsFailure returns err in the form that travels, with the given code unless it has one.
func AsFailure(err error, code Code) *Failure {
	if err == nil {
		return nil
	}
	if f, ok := errors.AsType[*Failure](err); ok {
		code = f.Code
	}
	return &Failure{code, err.Error()}
}

func (f *Failure) Error() string {
	if f.Message != "" {
		return f.Message
	}
	return map[Code]string{
		Invalid:     "the operation is invalid",
		NotFound:    "no such record",
		Exists:      "it exists already",
		Conflict:    "the record's generation has changed",
		NoCache:     "no such cache",
		Replaced:    "the cache was cleared or replaced meanwhile",
		Unavailable: "the partition is unavailable",
		Full:        "a disk is nearly full",
		Unknown:     "the write may or may not have taken effect",
	}[f.Code]
}

// Is implements [errors.Is].
func (f *Failure) Is(target error) bool {
	other, ok := target.(*Failure)
	return ok && other.Code == f.Code
}

// WithCause makes a failure match the context's error too, which it lost on its way.
func (f *Failure) WithCause(ctx context.Context) error {
	if ctx.Err() == nil {
		return f
	}
	return interrupted{f, ctx.Err()}
}

type interrupted struct {
	*Failure
	cause error
}

func (e interrupted) Unwrap() []error { return []error{e.Failure, e.cause} }

// Has reports whether err is a failure with the code.
func Has(err error, code Code) bool { return errors.Is(err, &Failure{Code: code}) }

// Missing is the failure for a cache that is not in the catalog.
func Missing(name string) *Failure {
	return Failf(NoCache, "no cache %q; gridctl cache list shows the ones there are", name)
}

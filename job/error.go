package job

import (
	"context"
	"fmt"
	"strings"
)

// A Kind is a way to fail. It decides whether the job is tried again.
type Kind string

// The kinds of failure.
const (
	Lost      Kind = "lost"      // the node died; the job runs again elsewhere
	Failed    Kind = "failed"    // an error, panic, exit or timeout; retried with backoff
	Permanent Kind = "permanent" // trying again cannot help
	Canceled  Kind = "cancelled" // somebody cancelled the run
)

// An Error is why a job, and with it a run or a call, failed.
type Error struct {
	Kind     Kind   `json:"kind"`
	Message  string `json:"message"`
	Code     string `json:"code,omitempty"` // as given to Fail
	Job      string `json:"job,omitempty"`  // such as "job 3" or "map job 0"; empty if no one job is to blame
	Node     string `json:"node,omitempty"` // of the last attempt
	Attempts int    `json:"attempts,omitempty"`
	Stack    string `json:"stack,omitempty"` // of a panic, or the last output of a process that died
}

// Fail returns an error that ends the job's run or call without a retry.
// The caller receives an *[Error] with the same code.
func Fail(code string, err error) error {
	e := &Error{Kind: Permanent, Code: code, Message: code}
	if err != nil {
		e.Message = err.Error()
	}
	return e
}

// Error gives the job, node and cause. It leaves out the stack.
func (e *Error) Error() string {
	var b strings.Builder
	if e.Job != "" {
		b.WriteString(e.Job + " failed")
		if e.Node != "" {
			b.WriteString(" on node " + e.Node)
		}
		if e.Attempts > 1 {
			fmt.Fprintf(&b, " after %d attempts", e.Attempts)
		}
		b.WriteString(": ")
	}
	b.WriteString(e.Message)
	return b.String()
}

// Is makes the error of a cancelled run match [context.Canceled].
func (e *Error) Is(target error) bool { return e.Kind == Canceled && target == context.Canceled }

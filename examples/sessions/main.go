// Sessions cuts each visitor's requests, from access logs in the common format, into sessions that
// end after half an hour of silence. A line that is not in that format is a bad record.
//
//	gridctl submit ./examples/sessions --input 'logs/*.gz' --output sessions.csv
package main

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var Sessions = task.Group("sessions", byVisitor, cut).SortValues(func(a, b Hit) int { return a.At.Compare(b.At) })

var Tasks = task.Set{Sessions}

func main() { Tasks.Serve() }

const silence = 30 * time.Minute

type Hit struct {
	At   time.Time
	Path string
}

type Session struct {
	Visitor string    `json:"visitor"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Hits    int       `json:"hits"`
	Entry   string    `json:"entry"`
}

// byVisitor reads a line such as: 10.0.0.7 - - [04/Jan/2027:12:00:01 +0100] "GET /cart HTTP/1.1" 200 512
func byVisitor(_ context.Context, line string, emit func(string, Hit)) error {
	visitor, rest, _ := strings.Cut(line, " ")
	_, rest, _ = strings.Cut(rest, "[")
	stamp, request, ok := strings.Cut(rest, `] "`)
	if !ok {
		return job.Fail("format", errors.New("the line has no time and request"))
	}
	at, err := time.Parse("02/Jan/2006:15:04:05 -0700", stamp)
	if err != nil {
		return job.Fail("format", err)
	}
	_, target, _ := strings.Cut(request, " ")
	path, _, _ := strings.Cut(target, " ")
	emit(visitor, Hit{at.UTC(), path})
	return nil
}

func cut(_ context.Context, visitor string, hits iter.Seq[Hit], emit func(Session)) error {
	var s Session
	for hit := range hits {
		if s.Hits > 0 && hit.At.Sub(s.End) > silence {
			emit(s)
			s.Hits = 0
		}
		if s.Hits == 0 {
			s = Session{Visitor: visitor, Start: hit.At, Entry: hit.Path}
		}
		s.End, s.Hits = hit.At, s.Hits+1
	}
	emit(s)
	return nil
}

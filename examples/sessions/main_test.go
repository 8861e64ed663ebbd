package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task/tasktest"
)

func TestSessions(t *testing.T) {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	var want []Session
	lines := []string{"half a li"}
	for v := range 50 {
		at := start
		for range 1 + random.IntN(5) {
			at = at.Add(silence + time.Second)
			s := Session{Visitor: fmt.Sprintf("10.0.0.%03d", v), Start: at, Hits: 1 + random.IntN(20), Entry: "/0"}
			for hit := range s.Hits {
				if hit > 0 {
					at = at.Add(time.Duration(1+random.IntN(1800)) * time.Second)
				}
				stamp := at.In(time.FixedZone("", 3600*random.IntN(3))).Format("02/Jan/2006:15:04:05 -0700")
				lines = append(lines, fmt.Sprintf(`%s - - [%s] "GET /%d HTTP/1.1" 200 5`, s.Visitor, stamp, hit))
			}
			s.End = at
			want = append(want, s)
		}
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, strings.Join(lines, "\n")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}

	var bad []job.Reject
	got, err := tasktest.Rows(t, Sessions, tasktest.Text(packed.String()), tasktest.MaxBadRecords(1, &bad))
	if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if len(bad) != 1 || bad[0].Record != "half a li" || lines[bad[0].Line-1] != "half a li" {
		t.Errorf("the bad records are %v", bad)
	}
}

package web

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

const (
	defaultRuns, maxRuns = 50, 1000

	maxLogLines = 1000
)

type run struct {
	job.Run
	Counters map[string]string `json:"counters"`
}

func runOf(record job.Run) run {
	counters := make(map[string]string, len(record.Counters))
	for name, n := range record.Counters {
		counters[name] = strconv.FormatInt(n, 10)
	}
	return run{record, counters}
}

func (a api) runs(ctx context.Context, r *http.Request) ([]run, error) {
	limit, err := number(r, "limit", defaultRuns, maxRuns)
	if err != nil || limit == 0 {
		return nil, err
	}
	records, err := a.conn.Runs(ctx, limit, r.URL.Query().Get("flow"))
	runs := make([]run, len(records))
	for i, record := range records {
		runs[i] = runOf(record)
	}
	return runs, err
}

func (a api) run(ctx context.Context, r *http.Request) (run, error) {
	status, err := a.conn.Status(ctx, r.PathValue("id"), false)
	return runOf(status.Run), err
}

func (a api) timeline(ctx context.Context, r *http.Request) (protocol.Timeline, error) {
	return a.conn.Timeline(ctx, r.PathValue("id"))
}

// A logPage is the last of the lines that match, of those that the page has not seen.
type logPage struct {
	Lines       []logLine `json:"lines"`
	Matches     int       `json:"matches"`
	Seen        int       `json:"seen"`
	Coordinator string    `json:"coordinator"` // the next one may number the lines otherwise
	Over        bool      `json:"over"`
}

type logLine struct {
	Number int `json:"number"`
	protocol.LogLine
}

func (a api) log(ctx context.Context, r *http.Request) (logPage, error) {
	seen, err := number(r, "seen", 0, math.MaxInt32)
	if err != nil {
		return logPage{}, err
	}
	status, err := a.conn.StatusSince(ctx, r.PathValue("id"), seen)
	page := logPage{Lines: []logLine{}, Seen: seen + len(status.Log), Coordinator: status.Run.Coordinator, Over: status.Run.State.Over()}
	wanted := strings.ToLower(r.URL.Query().Get("find"))
	for i, line := range slices.Backward(status.Log) {
		if wanted != "" && !strings.Contains(strings.ToLower(line.Node+" "+line.Level+" "+line.Text), wanted) {
			continue
		}
		if page.Matches++; page.Matches <= maxLogLines {
			line.Text = clip(line.Text)
			page.Lines = append(page.Lines, logLine{seen + i, line})
		}
	}
	slices.Reverse(page.Lines)
	return page, err
}

package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/terminal"
)

const (
	quietFor    = 200 * time.Millisecond // how long work may take before it gets a progress bar
	redrawAfter = 50 * time.Millisecond

	minBar, maxBar = 8, 30
	eraseLine      = "\r\x1b[2K"
)

// progress shows log lines on standard error and, if that is a terminal, a bar below them.
type progress struct {
	started time.Time
	due     time.Time // of the next drawing; zero if there is to be none
	drawn   bool
	sent    int64
}

func newProgress() *progress {
	p := &progress{started: time.Now()}
	if terminal.CanRedraw(os.Stderr) {
		p.due = p.started.Add(quietFor)
	}
	return p
}

// watchInput has the reading of input reported here, and stopped by the context.
func (p *progress) watchInput(ctx context.Context, in *remote.Input) {
	in.Stdin = untilDone{ctx, in.Stdin}
	in.Notice = func(text string) {
		p.clear()
		fmt.Fprintln(os.Stderr, printable(text))
	}
	in.Sent = func(bytes int64) {
		p.sent += bytes
		p.show("sending input", p.sent, -1, inBytes)
	}
}

func (p *progress) status(s protocol.Status) {
	if len(s.Log) > 0 {
		p.clear()
		reportLog(s.Log...)
	}
	if len(s.Run.Stages) == 0 {
		p.show(string(s.Run.State), 0, -1, nil)
	} else if stage := s.Run.Stages[len(s.Run.Stages)-1]; stage.Jobs > 0 {
		p.show(stage.Name+"s", int64(stage.Done), int64(stage.Jobs), humanize.Comma)
	}
}

// A unit words an amount of work.
type unit func(int64) string

func inBytes(n int64) string { return humanize.IBytes(uint64(n)) }

// show draws the bar. A total of -1 is unknown, and without a unit there is no amount to show.
func (p *progress) show(title string, done, total int64, in unit) {
	now := time.Now()
	if p.due.IsZero() || p.drawn && now.Before(p.due) || now.Sub(p.started) < quietFor {
		return
	}
	p.due, p.drawn = now.Add(redrawAfter), true
	m := meter{title, done, total, in, now.Sub(p.started)}
	fmt.Fprint(os.Stderr, eraseLine, m.line(terminal.Width(os.Stderr)))
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(os.Stderr, eraseLine)
	}
	p.drawn = false
}

// A meter is how far some work has come. Its words are Grid's own, in ASCII.
type meter struct {
	title       string
	done, total int64
	in          unit
	elapsed     time.Duration
}

// line leaves out whole parts until it is narrower than the window, since a line that wraps cannot be erased.
func (m meter) line(window int) string {
	if window == 0 {
		window = 80
	}
	var amount string
	if m.in != nil {
		if amount = m.in(m.done); m.total > 0 {
			amount += "/" + m.in(m.total)
		}
	}
	clock := m.elapsed.Truncate(time.Second).String()
	bar := m.bar(window - len(m.title+amount+clock) - len(" []  ") - 1)
	for _, parts := range [][]string{{m.title, bar, amount, clock}, {m.title, amount}, {amount}} {
		if line := joinGiven(parts); len(line) < window {
			return line
		}
	}
	return ""
}

func (m meter) bar(room int) string {
	if m.total <= 0 || room < minBar {
		return ""
	}
	room = min(room, maxBar)
	full := int(int64(room) * min(m.done, m.total) / m.total)
	return "[" + strings.Repeat("=", full) + strings.Repeat(" ", room-full) + "]"
}

func joinGiven(parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// reportLog shows lines of a run's log on standard error. There is nowhere to report a failure.
func reportLog(lines ...protocol.LogLine) {
	_, _ = os.Stderr.Write(terminal.Text.Append(nil, formatLog(lines)))
}

func formatLog(lines []protocol.LogLine) (text []byte) {
	for _, line := range lines {
		text = fmt.Appendf(text, "%s %s %s %s\n", line.Time.Local().Format("15:04:05.000"), line.Node, line.Level, line.Text)
	}
	return text
}

package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
)

// quietFor is how long work may take before it gets a progress bar.
const quietFor = 200 * time.Millisecond

// progress shows log lines on standard error and, if that is a terminal, a bar below them.
type progress struct {
	showFrom time.Time // zero if there is no terminal
	bar      *progressbar.ProgressBar
	title    string
	sent     int64
}

func newProgress() *progress {
	if !isTerminal(os.Stderr) {
		return &progress{}
	}
	return &progress{showFrom: time.Now().Add(quietFor)}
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
		p.show("sending input", p.sent, -1, progressbar.OptionShowBytes(true))
	}
}

func (p *progress) status(s protocol.Status) {
	if len(s.Log) > 0 {
		p.clear()
		_ = writeLog(os.Stderr, s.Log) // there is nowhere to report it
	}
	if len(s.Run.Stages) == 0 {
		p.show(string(s.Run.State), 0, -1)
	} else if stage := s.Run.Stages[len(s.Run.Stages)-1]; stage.Jobs > 0 {
		p.show(stage.Name+"s", int64(stage.Done), int64(stage.Jobs), progressbar.OptionShowCount())
	}
}

// show draws the bar. A total of -1 is unknown. Errors in drawing are ignored.
func (p *progress) show(title string, done, total int64, opts ...progressbar.Option) {
	if p.showFrom.IsZero() || time.Now().Before(p.showFrom) {
		return
	}
	if p.bar == nil || title != p.title || p.bar.IsFinished() {
		p.clear()
		p.title = title
		p.bar = progressbar.NewOptions64(total, append(opts,
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetDescription(title),
			progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(50*time.Millisecond),
			progressbar.OptionSetSpinnerChangeInterval(0), // no goroutine of its own
			progressbar.OptionSetRenderBlankState(true),
		)...)
	}
	_ = p.bar.Set64(done)
}

func (p *progress) clear() {
	if p.bar != nil {
		fmt.Fprint(os.Stderr, "\r\x1b[2K")
	}
}

func writeLog(w io.Writer, lines []protocol.LogLine) error {
	var text []byte
	for _, line := range lines {
		text = fmt.Appendf(text, "%s %s %s %s\n", line.Time.Local().Format("15:04:05.000"), line.Node, line.Level, printable(line.Text))
	}
	_, err := w.Write(text)
	return err
}

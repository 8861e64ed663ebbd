package timekeeper

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/wait"
)

// webhookPauses has the pause before each try.
var webhookPauses = []time.Duration{0, time.Second, 4 * time.Second}

var webhookClient = &http.Client{
	Timeout: 10 * time.Second,
	// A redirect would turn the POST into a GET, which could then pass for a delivery.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// chatEscaper keeps a task's error from being a link or a mention in a chat.
var chatEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// A notice is what a webhook is sent.
type notice struct {
	Text      string     `json:"text"` // what chat services show
	Schedule  string     `json:"schedule"`
	Scheduled time.Time  `json:"scheduled"`
	State     cron.State `json:"state"`
	Duration  float64    `json:"duration"`
	Run       string     `json:"run"`
	Error     string     `json:"error"`
}

// notify tells the webhook of the tick's failure. If the node dies meanwhile, the next may do so again.
func (f *firing) notify(ctx context.Context) {
	t, at := f.tick, f.scheduled().Time()
	text := chatEscaper.Replace(fmt.Sprintf("Schedule %s failed for %s: %s", f.Name, at.Format(time.RFC3339), t.Error))
	outcome := "delivered"
	if err := deliver(ctx, f.Webhook, notice{text, f.Name, at, t.State, t.Duration, t.Run, t.Error}); ctx.Err() != nil {
		return
	} else if err != nil {
		f.Log.Warn("could not notify a webhook", "schedule", f.Name, "err", err)
		outcome = "failed: " + err.Error()
	}
	f.record(ctx, func(p *cron.Progress) { p.Notified(t.Number, outcome) })
}

func deliver(ctx context.Context, address string, n notice) error {
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	for _, pause := range webhookPauses {
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
		var final bool
		if final, err = post(ctx, address, body); final {
			break
		}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL, which is often a secret
	}
	return err
}

// post makes one try, and reports whether another would be of no use.
func post(ctx context.Context, address string, body []byte) (final bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return true, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := webhookClient.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close() //nolint:errcheck // only the status matters
	status := response.StatusCode
	if status/100 != 2 {
		err = fmt.Errorf("the answer was %d %s", status, http.StatusText(status))
	}
	return status < 500 && status != http.StatusTooManyRequests, err
}

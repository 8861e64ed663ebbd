package web

import (
	"context"
	"net/http"

	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/crontab"
)

const shownTicks = 100

type scheduleDetail struct {
	crontab.Status
	History []cron.Tick `json:"history"`
}

func (a api) schedules(ctx context.Context, _ *http.Request) ([]crontab.Status, error) {
	return crontab.Table{Conn: a.conn}.List(ctx)
}

func (a api) schedule(ctx context.Context, r *http.Request) (d scheduleDetail, err error) {
	table, name := crontab.Table{Conn: a.conn}, r.URL.Query().Get("name")
	if d.Status, err = table.Show(ctx, name); err == nil {
		d.History, err = table.History(ctx, name, shownTicks)
	}
	return d, err
}

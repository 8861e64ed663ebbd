// Package web serves the dashboard: a page whose files are embedded, and the JSON that it polls.
//
// It is a client like the command line, and keeps nothing but who has signed in. The files are
// public; everything about the cluster takes a session. A number that JavaScript could round goes
// as text.
package web

import (
	"embed"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/token"
)

//go:embed assets
var embedded embed.FS

// Config is what the dashboard needs from its node.
type Config struct {
	Conn  *remote.Conn
	Token token.Token // with which users sign in; if it is empty, nobody can
	Log   *slog.Logger
}

// New returns the dashboard, to be served at the root of an address.
func New(cfg Config) http.Handler {
	door, api := newDoor(cfg.Token, cfg.Log), api{cfg.Conn}
	assets, _ := fs.Sub(embedded, "assets") // the name is valid

	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(assets))
	mux.Handle("POST /api/session", endpoint(door.signIn))
	for pattern, handler := range map[string]http.Handler{
		"DELETE /api/session":         endpoint(door.signOut),
		"GET /api/nodes":              brief(api.nodes),
		"GET /api/status":             brief(api.status),
		"GET /api/partitions":         brief(api.partitions),
		"GET /api/runs":               brief(api.runs),
		"GET /api/runs/{id}":          brief(api.run),
		"GET /api/runs/{id}/timeline": brief(api.timeline),
		"GET /api/runs/{id}/log":      brief(api.log),
		"GET /api/caches":             brief(api.caches),
		"GET /api/cache":              brief(api.cache),
		"GET /api/schedules":          brief(api.schedules),
		"GET /api/schedule":           brief(api.schedule),
		"POST /api/sql":               endpoint(api.sql),
	} {
		mux.Handle(pattern, door.admit(handler))
	}
	return guard(mux)
}

// api answers the page's questions.
type api struct{ conn *remote.Conn }

package step

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/grid/grid/internal/protocol"
)

// A logHandler sends records to the node, as their message followed by slog's text form of their
// attributes.
type logHandler struct {
	link  Link
	wraps []func(slog.Handler) slog.Handler // WithAttrs and WithGroup, to replay on a text handler
}

func (h *logHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}

func (h *logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return h.with(func(text slog.Handler) slog.Handler { return text.WithAttrs(attrs) })
}

func (h *logHandler) WithGroup(name string) slog.Handler {
	return h.with(func(text slog.Handler) slog.Handler { return text.WithGroup(name) })
}

func (h *logHandler) with(wrap func(slog.Handler) slog.Handler) slog.Handler {
	return &logHandler{link: h.link, wraps: append(slices.Clip(h.wraps), wrap)}
}

func (h *logHandler) Handle(ctx context.Context, r slog.Record) error {
	var attrs strings.Builder
	var text slog.Handler = slog.NewTextHandler(&attrs, nil)
	for _, wrap := range h.wraps {
		text = wrap(text)
	}
	bare := slog.Record{}
	r.Attrs(func(a slog.Attr) bool { bare.AddAttrs(a); return true })
	if err := text.Handle(ctx, bare); err != nil {
		return err
	}
	rest := strings.TrimPrefix(strings.TrimSpace(attrs.String()), `level=INFO msg=""`)
	h.link.Log(protocol.LogLine{Time: r.Time.UTC(), Level: r.Level.String(), Text: clip(r.Message + rest)})
	return nil
}

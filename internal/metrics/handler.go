// Package metrics shows a node's figures to Prometheus.
//
// They are gathered when they are asked for. Every label has a fixed set of values, each of which
// is there from the start, so no name of a user's ever becomes one.
package metrics

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/grid/grid/internal/token"
)

const (
	// patience is well within Prometheus's own, so that a store that is down does not hide the node.
	patience = 4 * time.Second

	scrapesAtOnce = 8
)

// Handler serves those who bear the token, or the secret that it makes for metrics.
func Handler(t token.Token, gather func(context.Context) Snapshot) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector(gather))
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if bears(r, t.Metrics()) || bears(r, string(t)) {
			metrics.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the header Authorization: Bearer SECRET, with what gridctl token metrics prints", http.StatusUnauthorized)
	})
}

func bears(r *http.Request, secret string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(secret)) == 1
}

type collector func(context.Context) Snapshot

// Describe promises nothing, since the metrics depend on what the node is at the time.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (gather collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	gather(ctx).write(out)
}

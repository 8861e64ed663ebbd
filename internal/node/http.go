package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/grid/grid/internal/metrics"
)

// A site is what a node serves at --http.
type site struct {
	url   string                       // empty without --http
	pages atomic.Pointer[http.Handler] // nil unless the node serves
}

// serveHTTP listens from before the node is ready until it has stopped.
func (n *node) serveHTTP(ctx context.Context, fatal func(error)) error {
	if n.HTTP == "" {
		return nil
	}
	listener, err := n.listenHTTP()
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, "alive") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if why := n.unready(ctx); why != "" {
			answer(w, http.StatusServiceUnavailable, why)
		} else {
			answer(w, http.StatusOK, "ready")
		}
	})
	mux.Handle("GET /metrics", metrics.Handler(n.Token, func(scrape context.Context) metrics.Snapshot { return n.measure(ctx, scrape) }))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if pages := n.site.pages.Load(); pages != nil {
			(*pages).ServeHTTP(w, r)
		} else {
			answer(w, http.StatusServiceUnavailable, "The node does not serve yet, or any more; /readyz says why.")
		}
	})
	server := &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute, // a handler that streams or waits moves its own deadline
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(n.Log.With("from", "http").Handler(), slog.LevelDebug), // mostly browsers that doubt the certificate
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			fatal(fmt.Errorf("serve --http: %w", err))
		}
	})
	n.onStop(func() { _ = server.Close(); wg.Wait() }) // nothing is left to tell its clients
	n.Log.Info("serving HTTP", "url", n.site.url)
	return nil
}

// servePages has a node that has joined answer all other paths, until it begins to close.
func (n *node) servePages() error {
	if n.HTTP == "" {
		return nil
	}
	dashboard, err := n.dashboard()
	if err == nil {
		n.mount(dashboard)
	}
	return err
}

// mount serves pages at "/". Their requests are cancelled before the node's services close.
func (n *node) mount(pages http.Handler) {
	mounted, unmount := context.WithCancel(context.Background())
	n.site.pages.Store(new(http.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(mounted, cancel)()
		pages.ServeHTTP(w, r.WithContext(ctx))
	}))))
	n.onStop(func() { n.site.pages.Store(nil); unmount() })
}

func answer(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = fmt.Fprintln(w, text) // the client may have left
}

func (n *node) listenHTTP() (net.Listener, error) {
	secure, err := n.httpTLS()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", n.HTTP)
	if err != nil {
		return nil, fmt.Errorf("--http %s: %w; choose another address", n.HTTP, err)
	}
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsLoopback() && n.HTTPCert == "" {
		n.site.url = "http://" + fromHere(address)
		return listener, nil
	}
	n.site.url, secure.NextProtos = "https://"+fromHere(address), []string{"h2", "http/1.1"}
	return tls.NewListener(listener, secure), nil
}

// httpTLS reads the operator's certificate again now and then, so that a renewal needs no restart.
func (n *node) httpTLS() (*tls.Config, error) {
	if n.HTTPCert == "" {
		authority, err := n.Token.Authority()
		if err != nil {
			return nil, err
		}
		return authority.ServerTLS(), nil
	}
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		pair, err := tls.LoadX509KeyPair(n.HTTPCert, n.HTTPKey)
		if err != nil {
			return fmt.Errorf("--http-cert %s with --http-key %s: %w", n.HTTPCert, n.HTTPKey, err)
		}
		current.Store(&pair)
		return nil
	}
	reload := rate.Sometimes{Interval: time.Minute}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		reload.Do(func() {
			if err := load(); err != nil {
				n.Log.Warn("keeping the certificate that was read before", "err", err)
			}
		})
		return current.Load(), nil
	}}, load()
}

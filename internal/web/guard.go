package web

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/grid/grid/internal/token"
)

// contentPolicy lets the page load and ask its own origin alone, and has the browser refuse any
// string that would be parsed as HTML or run as code.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guard keeps other sites' pages away from a handler.
func guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		if rebound(r) {
			http.Error(w, "this dashboard answers only to localhost and loopback addresses; have a proxy send one of those as the Host", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// rebound reports whether a request reached loopback under a name that anybody's DNS could have
// pointed there. With TLS, the certificate rules that out.
func rebound(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	return ok && local.IP.IsLoopback() && r.TLS == nil && !token.Loopback(name)
}

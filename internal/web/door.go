package web

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/grid/grid/internal/token"
)

const (
	sessionLife = 12 * time.Hour
	maxSessions = 1024

	maxSignIn = 16 << 10 // bytes
)

// A digest stands for a secret, so that the time a comparison takes says nothing of it.
type digest = [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

// A door trades the token for the key of a session, which opens this node's dashboard and nothing else.
//
// The page sends the key in a header. A cookie would also go to every other port of the host, and
// along with the requests that other sites make.
type door struct {
	token    token.Token
	sessions *lru.Cache[digest, time.Time] // to when they end
	log      *slog.Logger
	warnings rate.Sometimes
}

func newDoor(t token.Token, log *slog.Logger) *door {
	sessions, _ := lru.New[digest, time.Time](maxSessions) // the size is positive
	return &door{token: t, sessions: sessions, log: log, warnings: rate.Sometimes{Interval: 10 * time.Second}}
}

type session struct {
	Key string `json:"key"`
}

func (d *door) signIn(r *http.Request) (session, error) {
	var given struct {
		Token string `json:"token"`
	}
	if err := readBody(r, maxSignIn, &given); err != nil {
		return session{}, err
	}
	got, want := digestOf(string(token.Parse(given.Token))), digestOf(string(d.token))
	if subtle.ConstantTimeCompare(got[:], want[:]) == 0 || d.token == "" {
		d.warnings.Do(func() { d.log.Warn("refused a wrong token at the dashboard", "from", r.RemoteAddr) })
		return session{}, refusal{http.StatusUnauthorized, "that is not this cluster's token"}
	}
	key := rand.Text()
	d.sessions.Add(digestOf(key), time.Now().Add(sessionLife))
	d.log.Info("somebody signed in to the dashboard", "from", r.RemoteAddr)
	return session{key}, nil
}

func (d *door) signOut(r *http.Request) (struct{}, error) {
	d.sessions.Remove(keyOf(r))
	return struct{}{}, nil
}

// admit lets through the requests of a session.
func (d *door) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if end, ok := d.sessions.Get(keyOf(r)); !ok || !time.Now().Before(end) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, refusal{http.StatusUnauthorized, "sign in first"})
			return
		}
		next.ServeHTTP(w, r)
	})
}

func keyOf(r *http.Request) digest {
	return digestOf(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}

package web

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/grid/grid/internal/token"
)

func signIn(d *door, with token.Token) (key string, status int) {
	w := httptest.NewRecorder()
	endpoint(d.signIn).ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"token":"`+string(with)+`"}`)))
	var s session
	_ = json.Unmarshal(w.Body.Bytes(), &s) // a refusal has no key
	return s.Key, w.Code
}

func admits(d *door, key string) (admitted bool) {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header.Set("Authorization", "Bearer "+key)
	d.admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { admitted = true })).ServeHTTP(httptest.NewRecorder(), r)
	return admitted
}

func TestSessionEndsHoweverMuchItIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor("secret", slog.New(slog.DiscardHandler))
		key, _ := signIn(d, "secret")
		if time.Sleep(sessionLife - time.Second); !admits(d, key) {
			t.Error("the session has ended early")
		}
		if time.Sleep(time.Second); admits(d, key) {
			t.Error("the session has outlasted its life")
		}
	})
}

func TestEmptyTokenOpensNothing(t *testing.T) {
	if _, status := signIn(newDoor("", slog.New(slog.DiscardHandler)), ""); status != http.StatusUnauthorized {
		t.Errorf("got status %d", status)
	}
}

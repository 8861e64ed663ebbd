package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/store"
)

const (
	patience     = 15 * time.Second // outlasts an election, and the steward's own wait for one
	writeTimeout = time.Minute
)

var errSilent = errors.New("the cluster did not answer in time; it needs most of its nodes up")

// A refusal is the request's own fault.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

// endpoint serves a function's result as JSON.
func endpoint[T any](answer func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The server's deadline would count the time that a statement takes. Without one, there is none to move.
		connection := http.NewResponseController(w)
		_ = connection.SetWriteDeadline(time.Time{})
		result, err := answer(r)
		if _ = connection.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
			fail(w, err)
		} else {
			reply(w, http.StatusOK, result)
		}
	})
}

// brief is an endpoint that gives up on a silent cluster.
func brief[T any](answer func(context.Context, *http.Request) (T, error)) http.Handler {
	return endpoint(func(r *http.Request) (T, error) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		result, err := answer(ctx, r)
		if err != nil && ctx.Err() != nil {
			err = errSilent
		}
		return result, err
	})
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
	} else if errors.Is(err, store.ErrNotFound) || errors.Is(err, cache.ErrNoCache) {
		status = http.StatusNotFound
	}
	reply(w, status, map[string]string{"error": err.Error()})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Grid-Time", strconv.FormatInt(time.Now().UnixMilli(), 10)) // the browser's clock may differ
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the browser may have left
}

func readBody[T any](r *http.Request, limit int, into *T) error {
	data, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	if len(data) > limit {
		return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is past the limit of %d KiB", limit>>10)}
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return refusal{http.StatusBadRequest, "the request is not the JSON that was expected"} // the error could quote a secret
	}
	return nil
}

// number returns a parameter from 0 to most, or the fallback if it is absent.
func number(r *http.Request, name string, fallback, most int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		return 0, refusal{http.StatusBadRequest, fmt.Sprintf("%s must be a number from 0 to %d", name, most)}
	}
	return n, nil
}

// maxText is how many bytes of a value or a line of a log are shown.
const maxText = 8 << 10

// clip shortens a text that is too long to show, and says so.
func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	kept := strings.ToValidUTF8(text[:maxText], "")
	return fmt.Sprintf("%s… (%d more bytes)", kept, len(text)-len(kept))
}

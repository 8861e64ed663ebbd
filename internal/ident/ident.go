// Package ident makes the ids of runs, nodes and stored data.
// An id is safe in a subject, a key and a file name, and ids sort by the time they were made.
package ident

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const timeDigits = 9 // of milliseconds in base 36

var pattern = regexp.MustCompile(`^[0-9a-z]{17}$`)

// New returns a fresh id.
func New() string { return join(time.Now(), rand.Text()) }

// Derive returns the id that follows from a time and a seed.
func Derive(made time.Time, seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return join(made, base32.StdEncoding.EncodeToString(sum[:]))
}

func join(made time.Time, noise string) string {
	millis := strconv.FormatInt(made.UnixMilli(), 36)
	return strings.Repeat("0", timeDigits-len(millis)) + millis + strings.ToLower(noise[:8])
}

// Valid reports whether s has the form of an id.
func Valid(s string) bool { return pattern.MatchString(s) }

// Time returns when a valid id was made.
func Time(id string) time.Time {
	millis, _ := strconv.ParseInt(id[:timeDigits], 36, 64) // a valid id parses
	return time.UnixMilli(millis)
}

// Package ident makes the ids of runs, nodes and stored data.
// An id is safe in a subject, a key and a file name, and ids sort by the time they were made.
package ident

import (
	"crypto/rand"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const timeDigits = 9 // of milliseconds in base 36

var pattern = regexp.MustCompile(`^[0-9a-z]{17}$`)

// New returns a fresh id.
func New() string {
	millis := strconv.FormatInt(time.Now().UnixMilli(), 36)
	return strings.Repeat("0", timeDigits-len(millis)) + millis + strings.ToLower(rand.Text()[:8])
}

// Valid reports whether s has the form of an id.
func Valid(s string) bool { return pattern.MatchString(s) }

// Time returns when a valid id was made.
func Time(id string) time.Time {
	millis, _ := strconv.ParseInt(id[:timeDigits], 36, 64) // a valid id parses
	return time.UnixMilli(millis)
}

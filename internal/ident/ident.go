// Package ident makes the ids of runs, nodes and stored data.
// An id is safe in a subject, a key and a file name, and ids sort by the time they were made.
package ident

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"strconv"
	"time"
)

const (
	timeDigits = 9 // of milliseconds in base 36
	noiseBytes = 5
)

var letters = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

var pattern = regexp.MustCompile(`^[0-9a-z]{17}$`)

// New returns a fresh id.
func New() string {
	var noise [noiseBytes]byte
	_, _ = rand.Read(noise[:]) // it never fails
	return join(time.Now(), noise[:])
}

// Derive returns the id that follows from a time and a seed.
func Derive(made time.Time, seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return join(made, sum[:noiseBytes])
}

func join(made time.Time, noise []byte) string {
	id := strconv.AppendInt(append(make([]byte, 0, 32), "000000000"...), made.UnixMilli(), 36)
	return string(letters.AppendEncode(id[len(id)-timeDigits:], noise))
}

// Valid reports whether s has the form of an id.
func Valid(s string) bool { return pattern.MatchString(s) }

// Time returns when a valid id was made.
func Time(id string) time.Time {
	millis, _ := strconv.ParseInt(id[:timeDigits], 36, 64) // a valid id parses
	return time.UnixMilli(millis)
}

// Package token derives a cluster's passwords and certificates from its one secret.
// Whoever has the token is trusted fully: they can run any code on the nodes.
package token

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The NATS users of a cluster. Each has its own password.
const (
	ClientUser = "grid"
	SystemUser = "system"
	RouteUser  = "route"
)

// MinLength is the shortest token that may guard a network address. Anybody who can connect sees
// the certificate, and can try guesses against it at leisure.
const MinLength = 16

// A Token is a cluster's secret.
type Token string

// New returns a random token.
func New() Token { return Token(rand.Text()) }

// Parse takes a token as it was typed or saved.
func Parse(text string) Token { return Token(strings.TrimSpace(text)) }

// Find takes the token from a file if one is named, and otherwise from GRID_TOKEN, which may be empty.
func Find(file string) (Token, error) {
	if file != "" {
		return ReadFile(file)
	}
	return Parse(os.Getenv("GRID_TOKEN")), nil
}

// ReadFile takes a token from a file.
func ReadFile(path string) (Token, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", fmt.Errorf("read the token: %w", err)
	}
	if t := Parse(string(data)); t != "" {
		return t, nil
	}
	return "", fmt.Errorf("%s is empty; fill it with gridctl token new", path)
}

// Password returns the password of one of the users.
func (t Token) Password(user string) string { return hex.EncodeToString(t.derive("password " + user)) }

// Metrics returns the secret that opens a node's metrics, and nothing else.
func (t Token) Metrics() string { return hex.EncodeToString(t.derive("metrics")) }

func (t Token) derive(purpose string) []byte {
	key, err := hkdf.Key(sha256.New, []byte(t), nil, "grid v1 "+purpose, sha256.Size)
	if err != nil {
		panic(err) // only for a key longer than the hash allows
	}
	return key
}

// Loopback reports whether traffic to the host stays on this machine, and so needs no TLS.
func Loopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

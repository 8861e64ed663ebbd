// Package token derives a cluster's passwords and certificate from its one secret.
// Whoever has the token is trusted fully: they can run any code on the nodes.
package token

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"fmt"
	"math/big"
	"net"
	"os"
	"strings"
	"time"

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

const serverName = "grid"

// A Token is a cluster's secret.
type Token string

// New returns a random token.
func New() Token { return Token(rand.Text()) }

// Parse takes a token as it was typed or saved.
func Parse(text string) Token { return Token(strings.TrimSpace(text)) }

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

// TLS returns the settings for either end of a link. All nodes present the same self-signed
// certificate, which only the token can make, and it is the only one trusted.
func (t Token) TLS() (*tls.Config, error) {
	key := ed25519.NewKeyFromSeed(t.derive("certificate"))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: serverName},
		DNSNames:     []string{serverName},
		NotBefore:    time.Unix(0, 0),
		NotAfter:     time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:     x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:  []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IsCA:         true,

		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("derive the certificate: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("derive the certificate: %w", err)
	}
	pool := x509.NewCertPool()
	pool.AddCert(leaf)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		ServerName:   serverName,
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}},
		RootCAs:      pool,
		ClientCAs:    pool,
	}, nil
}

func (t Token) derive(purpose string) []byte {
	key, err := hkdf.Key(sha256.New, []byte(t), nil, "grid v1 "+purpose, ed25519.SeedSize)
	if err != nil {
		panic(err) // only for a key longer than the hash allows
	}
	return key
}

// Loopback reports whether traffic to the host stays on this machine, and so needs no TLS.
func Loopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

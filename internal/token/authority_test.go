package token

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"net"
	"testing"
)

func authorityOf(t *testing.T, token Token) *Authority {
	t.Helper()
	a, err := token.Authority()
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// handshake returns the certificate that a client accepts from a server.
func handshake(t *testing.T, server, client *tls.Config) ([]byte, error) {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close() //nolint:errcheck // it has served
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = conn.(*tls.Conn).Handshake() // the client tells
			_ = conn.Close()
		}
	}()
	conn, err := tls.DialWithDialer(&net.Dialer{}, "tcp", listener.Addr().String(), client)
	if err != nil {
		return nil, err
	}
	defer conn.Close() //nolint:errcheck // nothing was sent
	return conn.ConnectionState().PeerCertificates[0].Raw, nil
}

func TestOnlyTheTokenMakesCertificatesThatVerify(t *testing.T) {
	token := New()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authorityOf(t, token).PEM())
	for name, client := range map[string]*tls.Config{
		"Grid":       authorityOf(t, token).PeerTLS(),
		"by address": {RootCAs: roots},
		"by name":    {RootCAs: roots, ServerName: "a.example"},
	} {
		first, err := handshake(t, authorityOf(t, token).ServerTLS(), client)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if again, _ := handshake(t, authorityOf(t, token).ServerTLS(), client); !bytes.Equal(first, again) {
			t.Errorf("%s: the certificate changes with a restart", name)
		}
		if _, err := handshake(t, authorityOf(t, New()).ServerTLS(), client); err == nil {
			t.Errorf("%s: another cluster's certificate was accepted", name)
		}
	}
}

package token

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"time"
)

// peerName is what Grid's own programs call any node, wherever they reach it.
const peerName = "grid"

// An Authority signs the certificates of a cluster's nodes. It and they follow from the token byte
// for byte, so all nodes have the same, and a browser's exception outlasts a restart.
// The keys are P-256, since browsers refuse Ed25519.
type Authority struct {
	root             *x509.Certificate
	rootKey, nodeKey *ecdsa.PrivateKey
	peer             *tls.Certificate
}

// Authority returns the one that only this token can make.
func (t Token) Authority() (_ *Authority, err error) {
	a := &Authority{rootKey: t.deriveKey("authority"), nodeKey: t.deriveKey("certificate")}
	template := a.template("Grid cluster")
	template.IsCA, template.KeyUsage = true, x509.KeyUsageCertSign
	if a.root, err = a.sign(template, template, a.rootKey); err == nil {
		a.peer, err = a.certify(peerName)
	}
	return a, err
}

// PEM returns the certificate by which other programs can verify the nodes. It is no secret.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Raw})
}

// PeerTLS returns the settings for either end of a link between Grid's own programs.
// They trust no other authority.
func (a *Authority) PeerTLS() *tls.Config {
	pool := x509.NewCertPool()
	pool.AddCert(a.root)
	return &tls.Config{MinVersion: tls.VersionTLS13, ServerName: peerName, Certificates: []tls.Certificate{*a.peer}, RootCAs: pool, ClientCAs: pool}
}

// ServerTLS returns the settings for a listener that other programs use too. Those verify the host
// that they have dialled, so each gets a certificate for the name that it asks for, or else for the
// address that it has reached.
func (a *Authority) ServerTLS() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		switch hello.ServerName {
		case peerName:
			return a.peer, nil
		case "":
			reached, err := netip.ParseAddrPort(hello.Conn.LocalAddr().String())
			if err != nil {
				return nil, err
			}
			return a.certify(reached.Addr().WithZone("").String())
		}
		return a.certify(hello.ServerName)
	}}
}

func (a *Authority) certify(host string) (*tls.Certificate, error) {
	template := a.template(host)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	leaf, err := a.sign(template, a.root, a.nodeKey)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: a.nodeKey, Leaf: leaf}, nil
}

// template has a serial number of its own for each cluster and name: Firefox refuses for good a
// second certificate with the same issuer and number.
func (a *Authority) template(name string) *x509.Certificate {
	public, _ := a.rootKey.PublicKey.Bytes() // the key is valid
	serial := sha256.Sum256(append(public, name...))
	return &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(serial[:16]),
		Subject:      pkix.Name{CommonName: name},
		NotBefore:    time.Unix(0, 0),
		NotAfter:     time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),

		BasicConstraintsValid: true,
	}
}

func (a *Authority) sign(template, parent *x509.Certificate, subject *ecdsa.PrivateKey) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(nil, template, parent, subject.Public(), a.rootKey) // no randomness means RFC 6979
	if err != nil {
		return nil, fmt.Errorf("derive a certificate: %w", err)
	}
	return x509.ParseCertificate(der)
}

func (t Token) deriveKey(purpose string) *ecdsa.PrivateKey {
	scalar := t.derive(purpose)
	scalar[0] = scalar[0]&0x7f | 0x40 // above zero, and below the order of the curve
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), scalar)
	if err != nil {
		panic(err) // only for a scalar outside that range
	}
	return key
}

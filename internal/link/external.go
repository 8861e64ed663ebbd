package link

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/synadia-io/orbit.go/natscontext"
)

// External is how to reach NATS servers that are not Grid nodes. The zero value stands for none.
type External struct {
	URL     string `json:"url,omitempty"`     // several are separated by commas; it may hold a password or token
	Context string `json:"context,omitempty"` // of the nats command: a name, or an absolute path

	// These are files, but for User and Password.
	Creds    string `json:"creds,omitempty"`
	NKey     string `json:"nkey,omitempty"`
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	Cert     string `json:"cert,omitempty"`
	Key      string `json:"key,omitempty"`
	CA       string `json:"ca,omitempty"`
}

// Given reports whether there are such servers.
func (e External) Given() bool { return e.URL != "" || e.Context != "" }

// Complete takes the credentials that are not set from the variables that the nats command reads.
func (e External) Complete() External {
	if !e.Given() {
		return External{}
	}
	e.User, e.Password = cmp.Or(e.User, os.Getenv("NATS_USER")), cmp.Or(e.Password, os.Getenv("NATS_PASSWORD"))
	for name, file := range map[string]*string{"NATS_CREDS": &e.Creds, "NATS_NKEY": &e.NKey, "NATS_CERT": &e.Cert, "NATS_KEY": &e.Key, "NATS_CA": &e.CA} {
		if *file = cmp.Or(*file, os.Getenv(name)); *file != "" {
			*file, _ = filepath.Abs(*file) // without a working folder, opening it says so
		}
	}
	return e
}

// Connect returns a connection to one of the servers.
func (e External) Connect() (*nats.Conn, error) {
	nc, err := e.connect()
	if err == nil {
		return nc, nil
	}
	if parsing, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("its URL is malformed (%s)", parsing.Op) // the rest would show a password
	} else if errors.Is(err, nats.ErrNoServers) {
		err = ErrAbsent
	}
	return nil, fmt.Errorf("cannot connect to NATS: %w; check --nats or --nats-context, and the credentials", err)
}

func (e External) connect() (*nats.Conn, error) {
	options, err := e.options()
	switch {
	case err != nil:
		return nil, err
	case e.Context == "":
		return nats.Connect(e.URL, options...)
	case e.URL != "":
		return nil, errors.New("a context has its own URL, so give only one of them")
	}
	nc, settings, err := natscontext.Connect(e.Context, options...)
	if err == nil && settings.JSDomain+settings.JSAPIPrefix != "" {
		nc.Close()
		return nil, errors.New("the context names a JetStream domain or prefix, but Grid must connect to that domain's own servers")
	}
	return nc, err
}

func (e External) options() ([]nats.Option, error) {
	options := []nats.Option{keepUp, nats.Name("grid")}
	add := func(given string, option nats.Option) {
		if given != "" {
			options = append(options, option)
		}
	}
	add(e.Creds, nats.UserCredentials(e.Creds))
	add(e.Cert, nats.ClientCert(e.Cert, e.Key))
	add(e.CA, nats.RootCAs(e.CA))
	if e.Password == "" {
		add(e.User, nats.Token(e.User)) // as the nats command reads it
	} else {
		add(e.User, nats.UserInfo(e.User, e.Password))
	}
	if e.NKey == "" {
		return options, nil
	}
	key, err := nats.NkeyOptionFromSeed(e.NKey)
	return append(options, key), err
}

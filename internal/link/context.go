package link

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/synadia-io/orbit.go/natscontext"

	"github.com/grid/grid/internal/token"
)

// contextMark tells the contexts that may be written again from the user's own.
const contextMark = "A Grid cluster (written by gridctl nats-context)"

var contextName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// CheckContextName refuses a name that is not safe as that of a file, or on a command line.
func CheckContextName(name string) error {
	if !contextName.MatchString(name) {
		return fmt.Errorf("context %q: use letters, digits, hyphens and underscores", name)
	}
	return nil
}

// SaveContext lets the nats command connect to the nodes, once it has done so itself to see what
// that takes. It returns the file that it has written.
func (n Nodes) SaveContext(name string) (path string, err error) {
	if path, err = vacantContext(name); err != nil {
		return "", err
	}
	nc, err := n.Connect()
	if err != nil {
		return "", err
	}
	defer nc.Close()
	settings, scheme := natscontext.Settings{Description: contextMark, User: token.ClientUser, Password: n.Token.Password(token.ClientUser)}, "nats://"
	if _, plain := nc.TLSConnectionState(); plain == nil {
		authority, err := n.Token.Authority()
		if err != nil {
			return "", err
		}
		settings.CA, scheme = strings.TrimSuffix(path, ".json")+".ca.pem", "tls://"
		if err := writePrivate(settings.CA, authority.PEM()); err != nil {
			return "", err
		}
	}
	settings.URL = scheme + strings.Join(n.Servers, ","+scheme)
	text, err := json.MarshalIndent(settings, "", "  ")
	if err != nil {
		return "", err
	}
	return path, writePrivate(path, append(text, '\n'))
}

// vacantContext returns where the nats command looks for a context, which is so on macOS too.
func vacantContext(name string) (string, error) {
	config := os.Getenv("XDG_CONFIG_HOME")
	if config == "" {
		dir, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		config = filepath.Join(dir, ".config")
	}
	path, err := filepath.Abs(filepath.Join(config, "nats", "context", name+".json"))
	if err := cmp.Or(CheckContextName(name), err); err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	var was natscontext.Settings
	if err == nil && (json.Unmarshal(text, &was) != nil || was.Description != contextMark) {
		err = fmt.Errorf("the nats command has a context %s that is not Grid's; give another name", name)
	}
	return path, err
}

// writePrivate makes a new file, since an old one would keep its mode.
func writePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

package protocol

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxEnv bounds the bytes of a run's variables, which travel with each of its batches.
const maxEnv = 64 << 10

var envName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// ScratchEnv is the variables that name a task process's scratch folder.
var ScratchEnv = []string{"HOME", "TMPDIR"}

// HandshakeEnv is the variables that go-plugin reads in a task process.
var HandshakeEnv = []string{
	"GRID_PLUGIN", "PLUGIN_CLIENT_CERT", "PLUGIN_MAX_PORT", "PLUGIN_MIN_PORT", "PLUGIN_MULTIPLEX_GRPC",
	"PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_UNIX_SOCKET_DIR", "PLUGIN_UNIX_SOCKET_GROUP",
}

// checkEnv refuses variables that a task process cannot be given. They often hold secrets, so its
// errors quote no value, and no malformed name, which may be a value in the wrong place.
func checkEnv(env map[string]string) error {
	size := 0
	for _, name := range slices.Sorted(maps.Keys(env)) {
		switch size += len(name) + len(env[name]); {
		case !envName.MatchString(name):
			return errors.New("an environment variable's name must be letters, digits and underscores, and not begin with a digit")
		case slices.Contains(ScratchEnv, name) || slices.Contains(HandshakeEnv, name):
			return fmt.Errorf("environment variable %s is set by Grid; choose another name", name)
		case strings.ContainsRune(env[name], 0):
			return fmt.Errorf("environment variable %s holds a NUL byte; encode it as text", name)
		}
	}
	if size > maxEnv {
		return fmt.Errorf("the environment variables take %d bytes, but the limit is %d; pass large values as the argument", size, maxEnv)
	}
	return nil
}

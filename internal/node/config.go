package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"github.com/pbnjay/memory"

	"github.com/grid/grid/internal/allowed"
	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/token"
)

const (
	defaultBudget     = 512 << 20
	defaultSlotBudget = 64 << 20
	minBudget         = 1 << 20
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$`)

// Config is how to run a node. Zero values mean the defaults.
type Config struct {
	Name   string
	Home   home.Dir
	Token  token.Token // a node that has no Grid nodes to agree with can make its own
	Listen string      // for clients

	HTTP              string // for the dashboard, metrics and health checks; empty for none
	HTTPCert, HTTPKey string // files, in place of the certificate that the token makes

	Cluster   string   // for other nodes; empty for a lone node
	Advertise string   // where other nodes reach Cluster, if elsewhere
	Join      []string // other nodes' Cluster addresses

	// A node with Servers or NATS is a client of those, and has no server of its own.
	Servers     []string // Grid nodes, which take only a node that is ComputeOnly
	NATS        link.External
	ComputeOnly bool

	Slots        int
	Labels       map[string]string
	Budget       int64 // bytes of memory for shuffles
	MemoryLimit  int64 // of each task process
	SQLMemory    int64 // of DuckDB, which spills beyond it
	StartTimeout time.Duration
	StopTimeout  time.Duration   // for handing work over
	Retention    time.Duration   // of finished runs and unused plugins
	DiskReserve  int64           // bytes that are kept free
	TaskUser     string          // whom task processes run as
	AllowedDirs  allowed.Folders // that schedules may read and write

	// Background marks a node that a command started. It exits when it is no longer needed.
	Background bool

	Log *slog.Logger
}

func (c *Config) kind() home.Kind {
	switch {
	case c.ComputeOnly || c.NATS.Given():
		return home.Attached
	case c.Cluster != "":
		return home.Member
	}
	return home.Lone
}

func (c *Config) lone() bool { return c.kind() == home.Lone }

func (c *Config) sharesToken() bool { return !c.lone() && !c.NATS.Given() }

// Validate finds the mistakes that show without touching anything.
func (c *Config) Validate() error {
	switch {
	case c.Name != "" && !namePattern.MatchString(c.Name):
		return fmt.Errorf("--name %q: use up to 63 letters, digits, dots, hyphens and underscores", c.Name)
	case c.Slots < 0:
		return errors.New("--slots must be at least 1")
	case c.Budget != 0 && c.Budget < minBudget:
		return errors.New("--memory must be at least 1MiB")
	case c.Retention < time.Second:
		return errors.New("--retention must be at least 1s")
	case c.StartTimeout < 0:
		return errors.New("--start-timeout cannot be negative")
	case c.StopTimeout < 0:
		return errors.New("--stop-timeout cannot be negative")
	case len(c.Servers) > 0 && !c.ComputeOnly:
		return errors.New("--server is for a node with --compute-only; one that stores data joins a cluster with --cluster and --join")
	case c.kind() == home.Attached && (c.Cluster != "" || len(c.Join) > 0):
		return errors.New("--cluster and --join are for a node that stores data; give a compute-only node the others' --listen addresses in --server, and one on existing servers only --nats")
	case c.ComputeOnly && c.NATS.Given() == (len(c.Servers) > 0):
		return errors.New("--compute-only needs either --server with the addresses of nodes, or --nats")
	case (c.Cluster == "") != (len(c.Join) == 0):
		return errors.New("--cluster and --join go together: this node's address for its peers, and theirs")
	case (c.HTTPCert == "") != (c.HTTPKey == ""):
		return errors.New("--http-cert and --http-key go together")
	case c.HTTPCert != "" && c.HTTP == "":
		return errors.New("--http-cert needs --http")
	case c.sharesToken() && c.Token == "":
		return errors.New("a cluster needs a token: make one with gridctl token new, and give it to every node in GRID_TOKEN or --token-file")
	}
	addresses := map[string][]string{"--listen": {c.Listen}, "--join": c.Join, "--server": c.Servers}
	for flag, optional := range map[string]string{"--cluster": c.Cluster, "--advertise": c.Advertise, "--http": c.HTTP} {
		if optional != "" {
			addresses[flag] = []string{optional}
		}
	}
	for flag, list := range addresses {
		for _, address := range list {
			host, _, err := splitAddress(address)
			if err != nil {
				return fmt.Errorf("%s %q: want HOST:PORT", flag, address)
			}
			if !token.Loopback(host) && c.Token != "" && len(c.Token) < token.MinLength {
				return fmt.Errorf("the token is too short to guard %s; make one with gridctl token new", address)
			}
		}
	}
	return nil
}

// fillDefaults needs the home folder's lock.
func (c *Config) fillDefaults() error {
	was, err := c.Home.Identity()
	if err != nil {
		return err
	}
	hostname, _ := os.Hostname()
	if !namePattern.MatchString(hostname) {
		hostname = "node"
	}
	c.Name = cmp.Or(c.Name, was.Name, hostname)
	c.Slots = cmp.Or(c.Slots, runtime.GOMAXPROCS(0))
	c.Budget = cmp.Or(c.Budget, max(defaultBudget, int64(c.Slots)*defaultSlotBudget))
	c.MemoryLimit = cmp.Or(c.MemoryLimit, max(c.Budget, int64(memory.TotalMemory()/2)))
	c.SQLMemory = cmp.Or(c.SQLMemory, int64(memory.TotalMemory()/4))
	if c.Labels == nil {
		c.Labels = map[string]string{}
	}
	if err := c.Home.Prepare(c.Name, c.kind()); err != nil {
		return err
	}
	if c.Token == "" && !c.sharesToken() {
		c.Token, err = c.Home.Token()
	}
	return err
}

func splitAddress(address string) (host string, port int, err error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, err
	}
	number, err := strconv.ParseUint(portText, 10, 16)
	return cmp.Or(host, "0.0.0.0"), int(number), err
}

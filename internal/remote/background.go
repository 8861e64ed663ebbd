package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/wait"
)

const (
	startTimeout = 2 * time.Minute // a node checks its stored data after a crash
	contactPoll  = time.Millisecond
	maxNodeLog   = 1 << 20
)

// connectHome connects to the node on the home folder, starting one if there is none.
// Commands may race to do so: the node that gets the folder's lock serves them all.
func connectHome(ctx context.Context, cfg Config) (*Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("the node on %s is not ready; its log says why", cfg.Home))
	defer cancel()
	var exited <-chan error
	for failures := 0; ; {
		if contact, ok := cfg.Home.Contact(); ok {
			c, err := connectContact(ctx, cfg, contact)
			if failures++; err == nil || errors.Is(err, link.ErrWrongToken) || failures == 3 {
				return c, err
			}
			_ = wait.For(ctx, pause) // it was just leaving
		} else if exited == nil && !cfg.Home.InUse() {
			var err error
			if exited, err = startNode(cfg); err != nil {
				return nil, err
			}
		}
		select {
		case err := <-exited:
			if exited = nil; err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(contactPoll):
		}
	}
}

func connectContact(ctx context.Context, cfg Config, contact home.Contact) (*Conn, error) {
	if contact.NATS.Given() {
		return connect(ctx, contact.NATS.Connect)
	}
	cfg.Token = cmp.Or(cfg.Token, contact.Token)
	nodes := link.Nodes{Servers: link.SplitServers(contact.Address), Token: cfg.Token, TLS: contact.TLS}
	identity, err := cfg.Home.Identity()
	if err != nil {
		return nil, err
	}
	lone := identity.Kind == home.Lone && !contact.Trial
	if lone {
		nodes.Redirect = followHome(cfg, contact.Background)
	}
	c, err := connect(ctx, nodes.Connect)
	if err == nil && lone {
		c.local = cfg.Home
	}
	return c, err
}

// followHome returns a function that finds whichever node has the folder by then.
// With revive, it starts a background node in place of one that has died.
func followHome(cfg Config, revive bool) func() (string, error) {
	limiter := &rate.Sometimes{Interval: 2 * time.Second}
	return func() (string, error) {
		if contact, ok := cfg.Home.Contact(); ok && !contact.Trial {
			return contact.Address, nil
		}
		if revive && !cfg.Home.InUse() {
			limiter.Do(func() { _, _ = startNode(cfg) }) // a failure shows as no live node
		}
		return "", errors.New("no node is running on " + string(cfg.Home))
	}
}

// startNode starts a background node, and returns a channel that tells how it ended.
func startNode(cfg Config) (<-chan error, error) {
	if cfg.Gridctl == "" {
		return nil, fmt.Errorf("no node runs on %s", cfg.Home)
	}
	if identity, err := cfg.Home.Identity(); err != nil {
		return nil, err
	} else if identity.Name != "" && identity.Kind != home.Lone {
		return nil, fmt.Errorf("%s belongs to cluster member %s, which is not running; start it, or give --server or --nats", cfg.Home, identity.Name)
	}
	log, start, err := openLog(cfg.Home)
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // the node writes to its own descriptor

	cmd := exec.Command(cfg.Gridctl, "node", "--background", "--home", string(cfg.Home), "--listen", "127.0.0.1:0")
	cmd.Env = append(os.Environ(), "GRID_TOKEN="+string(cfg.Token))
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", log, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("no node runs on %s, and none could be started: %w; run gridctl node", cfg.Home, err)
	}
	exited := make(chan error, 1)
	go func() { // ends with the node, or with this process
		err := cmd.Wait()
		if err != nil {
			err = fmt.Errorf("the background node did not start: %s", cmp.Or(lastLine(cfg.Home.Log(), start), err.Error()))
		}
		exited <- err
	}()
	return exited, nil
}

// openLog returns the background nodes' log, and where the new entries begin.
func openLog(dir home.Dir) (*os.File, int64, error) {
	if err := dir.Create(); err != nil {
		return nil, 0, err
	}
	flags, size := os.O_WRONLY|os.O_CREATE|os.O_APPEND, int64(0)
	if info, err := os.Stat(dir.Log()); err == nil && info.Size() > maxNodeLog {
		flags |= os.O_TRUNC
	} else if err == nil {
		size = info.Size()
	}
	log, err := os.OpenFile(dir.Log(), flags, 0o600)
	return log, size, err
}

func lastLine(path string, from int64) string {
	data, _ := os.ReadFile(path) // without it, the exit status must do
	text := strings.TrimSpace(string(data[min(from, int64(len(data))):]))
	return strings.TrimPrefix(text[strings.LastIndexByte(text, '\n')+1:], "gridctl: ")
}

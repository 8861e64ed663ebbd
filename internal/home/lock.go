package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/token"
)

const (
	contactFile = "contact.json"
	nodeLock    = "node.lock"

	// ownerLock is held by a node that a user started. A background node makes way for it.
	ownerLock = "owner.lock"

	lockRetry = 2 * time.Millisecond

	// lockPatience outlasts the brief holds by which others test a lock.
	lockPatience = 100 * time.Millisecond
)

// ErrInUse means that another node has the folder.
var ErrInUse = errors.New("another node is running on this folder")

// A Contact is how commands on this machine reach the folder's node.
type Contact struct {
	Address    string      `json:"address"`
	Background bool        `json:"background"`
	TLS        bool        `json:"tls"`
	Token      token.Token `json:"token"`
	HTTP       string      `json:"http,omitempty"`  // a URL
	Trial      bool        `json:"trial,omitempty"` // the addresses are those of a trial cluster, not of the folder's own node

	NATS link.External `json:"nats,omitzero"` // in place of an address
}

// Among reports whether one of the servers is the contact's.
func (c Contact) Among(servers []string) bool {
	return slices.ContainsFunc(link.SplitServers(c.Address), func(own string) bool { return slices.Contains(servers, own) })
}

// A Lock is one node's hold on a folder.
type Lock struct {
	dir   Dir
	locks []*flock.Flock
}

// LockBackground takes the folder for a background node.
func (d Dir) LockBackground(ctx context.Context) (*Lock, error) {
	l := &Lock{dir: d}
	if d.Wanted() {
		return nil, ErrInUse
	}
	return l, l.take(ctx, nodeLock, lockPatience)
}

// LockOwner takes the folder for a node that a user started. If a background node has it,
// LockOwner calls waiting and waits for that node to finish its runs.
func (d Dir) LockOwner(ctx context.Context, waiting func()) (*Lock, error) {
	l := &Lock{dir: d}
	if err := l.take(ctx, ownerLock, lockPatience); err != nil {
		return nil, fmt.Errorf("%s: %w; stop it, or choose another folder with --home", d, err)
	}
	for tries := 0; ; tries++ {
		err := l.take(ctx, nodeLock, time.Second)
		if !errors.Is(err, ErrInUse) {
			return l, err
		}
		if tries == 0 {
			waiting()
		}
	}
}

func (l *Lock) take(ctx context.Context, name string, patience time.Duration) error {
	if err := l.dir.Create(); err != nil {
		return err
	}
	attempt, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(l.dir.path(name))
	if _, err := lock.TryLockContext(attempt, lockRetry); err != nil {
		if ctx.Err() == nil && attempt.Err() != nil {
			return ErrInUse
		}
		return err
	}
	l.locks = append(l.locks, lock)
	if name == nodeLock {
		return l.Withdraw() // what a killed node left
	}
	return nil
}

// Publish tells commands how to reach the node.
func (l *Lock) Publish(c Contact) error { return l.dir.write(contactFile, c) }

// Withdraw undoes Publish.
func (l *Lock) Withdraw() error {
	if err := os.Remove(l.dir.path(contactFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Release frees the folder.
func (l *Lock) Release() (err error) {
	for _, lock := range l.locks {
		err = errors.Join(err, lock.Unlock())
	}
	return err
}

// Wanted reports whether a node that a user started has the folder, or waits for it.
func (d Dir) Wanted() bool { return d.held(ownerLock) }

// InUse reports whether a node has the folder, or waits for it.
func (d Dir) InUse() bool { return d.held(nodeLock) || d.Wanted() }

// Contact returns how to reach the folder's node, if one is ready.
func (d Dir) Contact() (c Contact, ok bool) {
	ok = d.held(nodeLock) && d.read(contactFile, &c) == nil
	return c, ok
}

func (d Dir) held(name string) bool {
	lock := flock.New(d.path(name), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	return err == nil && !free
}

// Package taskuser decides whom task processes run as.
package taskuser

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// A User is an account other than the node's own.
type User struct {
	Name     string
	UID, GID int
}

const (
	nobody   = "nobody"
	nobodyID = 65534
)

// Choose returns the user that a setting names: a name, or UID[:GID]. The empty setting is nobody
// for a node that runs as root on Linux. It returns nil for the node's own user.
func Choose(setting string) (*User, error) {
	if setting == "" && (os.Geteuid() != 0 || runtime.GOOS != "linux") {
		return nil, nil
	}
	u, err := find(setting)
	if err != nil {
		return nil, fmt.Errorf("--task-user %s: %w", setting, err)
	}
	if u.UID == os.Geteuid() && (u.GID == os.Getegid() || !strings.Contains(setting, ":")) {
		return nil, nil
	}
	if err := u.try(); err != nil {
		return nil, fmt.Errorf("cannot run tasks as user %s: %w; --task-user %d runs them as the node's own user", u.Name, err, os.Geteuid())
	}
	return u, nil
}

func find(setting string) (*User, error) {
	if setting == "" {
		if u, err := byName(nobody); err == nil {
			return u, nil
		}
		return &User{nobody, nobodyID, nobodyID}, nil
	}
	if setting[0] < '0' || setting[0] > '9' {
		return byName(setting)
	}
	uid, gid, hasGroup := strings.Cut(setting, ":")
	if !hasGroup {
		gid = uid
		if account, err := user.LookupId(uid); err == nil {
			gid = account.Gid
		}
	}
	return byNumbers(setting, uid, gid)
}

func byName(name string) (*User, error) {
	account, err := user.Lookup(name)
	if _, unknown := errors.AsType[user.UnknownUserError](err); unknown {
		return nil, errors.New("there is no such user; give a user's name, or a numeric UID[:GID]")
	} else if err != nil {
		return nil, err
	}
	return byNumbers(name, account.Uid, account.Gid)
}

func byNumbers(name, uid, gid string) (*User, error) {
	u, badUser := strconv.ParseUint(uid, 10, 31)
	g, badGroup := strconv.ParseUint(gid, 10, 31)
	if badUser != nil || badGroup != nil {
		return nil, errors.New("want a user's name, or a numeric UID[:GID]")
	}
	return &User{name, int(u), int(g)}, nil
}

// try finds out whether the node may become the user, which even root may not in some containers.
// It runs a file that cannot exist: a child that misses it has got past the change of user.
func (u *User) try() error {
	if runtime.GOOS != "linux" {
		return errors.New("that works only on Linux")
	}
	_, err := syscall.ForkExec("", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Credential: u.Credential()}})
	switch {
	case errors.Is(err, syscall.ENOENT):
		return nil
	case os.Geteuid() != 0:
		return errors.New("the node does not run as root")
	}
	return fmt.Errorf("the system refuses the change: %w", err)
}

// Credential makes a process the user's, with no supplementary groups.
func (u *User) Credential() *syscall.Credential {
	return &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
}

// Reaches reports whether the user may pass through a folder and all those above it.
// The path must be absolute, with no link in it.
func (u *User) Reaches(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&u.searchBit(info.Sys().(*syscall.Stat_t)) == 0 {
		return false
	}
	return dir == "/" || u.Reaches(filepath.Dir(dir))
}

func (u *User) searchBit(owner *syscall.Stat_t) fs.FileMode {
	switch {
	case int(owner.Uid) == u.UID:
		return 0o100
	case int(owner.Gid) == u.GID:
		return 0o010
	}
	return 0o001
}

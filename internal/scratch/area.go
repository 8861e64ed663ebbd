// Package scratch keeps the folders that tasks may write in.
//
// A node has one area, which only it can list or change, and in that a folder for each run, under a
// name that cannot be guessed. The area is locked while its node lives, so that the next node to
// start can tell what a killed one has left. Nothing here follows a link that a task has made.
package scratch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/grid/grid/internal/taskuser"
)

const (
	areaPrefix = "grid-tasks-"
	passOnly   = 0o711
)

// An Area holds a node's scratch folders.
type Area struct {
	lock *os.File       // the area's own folder
	user *taskuser.User // nil for the node's
}

// Open makes an area in the data folder. If the user cannot get there, as under /root, it goes in
// the system's temporary folder: many programs work with absolute paths, so being the working
// directory is not enough.
func Open(home string, user *taskuser.User) (*Area, error) {
	sweep(home)
	parent := home
	if user != nil {
		var err error
		if parent, err = reachableParent(home, user); err != nil {
			return nil, err
		}
		sweep(parent)
	}
	lock, err := create(parent)
	if err != nil {
		return nil, fmt.Errorf("make a folder for tasks: %w", err)
	}
	return &Area{lock, user}, nil
}

func reachableParent(home string, user *taskuser.User) (string, error) {
	if dir, err := filepath.EvalSymlinks(home); err == nil && letThrough(dir, user) {
		return dir, nil
	}
	// Of the system's two, /var/tmp is the one on disk.
	for _, candidate := range []string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp"} {
		if dir, err := filepath.EvalSymlinks(candidate); err == nil && filepath.IsAbs(dir) && user.Reaches(dir) && writable(dir) {
			return dir, nil
		}
	}
	return "", fmt.Errorf("user %s can reach neither %s nor a temporary folder; set TMPDIR, --home or --task-user", user.Name, home)
}

// letThrough reports whether the user may pass through the data folder, and allows it if that gives
// nothing away. Grid's own files are private, but the folder may hold others.
func letThrough(home string, user *taskuser.User) bool {
	if user.Reaches(home) {
		return true
	}
	entries, err := os.ReadDir(home)
	if err != nil || !user.Reaches(filepath.Dir(home)) || slices.ContainsFunc(entries, exposed) {
		return false
	}
	info, err := os.Stat(home)
	return err == nil && os.Chmod(home, info.Mode()|passOnly) == nil
}

func exposed(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err != nil || info.Mode().Perm()&^private != 0
}

func writable(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }

// create returns a new, locked area. Another node's sweep may take one before it is locked.
func create(parent string) (*os.File, error) {
	for {
		path, err := os.MkdirTemp(parent, areaPrefix)
		if err != nil {
			return nil, err
		}
		lock, err := lockArea(path)
		if err == nil {
			return lock, lock.Chmod(passOnly)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(err, os.Remove(path))
		}
	}
}

// lockArea takes an area of this user's that no node has.
func lockArea(path string) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), checkOwner(path)); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

func checkOwner(path string) error {
	info, err := os.Lstat(path)
	if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is another user's", path)
	}
	return err
}

// sweep removes the areas of dead nodes. What it cannot remove is left for the next time.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), areaPrefix) {
			continue
		}
		if lock, err := lockArea(filepath.Join(parent, entry.Name())); err == nil {
			_ = (&Area{lock: lock}).Close()
		}
	}
}

// Close removes the area with all that is in it.
func (a *Area) Close() error { return errors.Join(removeAll(a.lock.Name()), a.lock.Close()) }

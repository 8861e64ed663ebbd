// Package home lays out a node's data folder, and lets one node at a time use it.
package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/adrg/xdg"

	"github.com/grid/grid/internal/token"
)

const (
	formatVersion = 1
	identityFile  = "grid.json"
)

// A Dir is the absolute path of a data folder.
type Dir string

// Find returns the folder at path, or the user's default one if path is empty.
func Find(path string) (Dir, error) {
	if path == "" {
		path = filepath.Join(xdg.DataHome, "grid")
	}
	abs, err := filepath.Abs(path)
	return Dir(abs), err
}

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Store is JetStream's folder, and the only one that must be kept.
func (d Dir) Store() string { return d.path("store") }

// Plugins holds copies of plugin files, by hash.
func (d Dir) Plugins() string { return d.path("plugins") }

// Scratch holds the files of running jobs. It is emptied when the node starts.
func (d Dir) Scratch() string { return d.path("scratch") }

// Views holds the local copies of partitions. It is emptied when the node starts.
func (d Dir) Views() string { return d.path("views") }

// Outputs holds a folder for each run whose output waits for a client on this machine.
func (d Dir) Outputs() string { return d.path("output") }

// Output is one run's folder in [Dir.Outputs].
func (d Dir) Output(run string) string { return filepath.Join(d.Outputs(), run) }

// Trial is the data folder of a node of the trial cluster.
func (d Dir) Trial(name string) Dir { return Dir(filepath.Join(d.path("trial"), name)) }

// Log is where a background node writes its log.
func (d Dir) Log() string { return d.path("node.log") }

// Create makes the folder, for its owner alone.
func (d Dir) Create() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return fmt.Errorf("make the data folder: %w; choose another with --home", err)
	}
	return nil
}

// Space returns the bytes that are free on the folder's disk, and its size.
func (d Dir) Space() (free, size int64, err error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(string(d), &disk); err != nil {
		return 0, 0, err
	}
	unit := uint64(disk.Bsize)
	return int64(disk.Bavail * unit), int64(disk.Blocks * unit), nil
}

// OwnToken returns the token that a node has made for the folder, or [fs.ErrNotExist].
func (d Dir) OwnToken() (token.Token, error) { return token.ReadFile(d.path("token")) }

// Token returns the folder's own token, making one the first time.
func (d Dir) Token() (token.Token, error) {
	t, err := d.OwnToken()
	if errors.Is(err, fs.ErrNotExist) {
		t = token.New()
		err = d.replace("token", []byte(t+"\n"))
	}
	return t, err
}

func (d Dir) read(name string, into any) error {
	data, err := os.ReadFile(d.path(name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", d.path(name), err)
	}
	return nil
}

func (d Dir) write(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return d.replace(name, append(data, '\n'))
}

// replace writes a file whole. Only the holder of the lock calls it.
func (d Dir) replace(name string, data []byte) error {
	temp := d.path(name + ".new")
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(temp, d.path(name))
}

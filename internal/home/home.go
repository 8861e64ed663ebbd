// Package home lays out a node's data folder, and lets one node at a time use it.
package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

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

// Log is where a background node writes its log.
func (d Dir) Log() string { return d.path("node.log") }

// Create makes the folder, for its owner alone.
func (d Dir) Create() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return fmt.Errorf("make the data folder: %w; choose another with --home", err)
	}
	return nil
}

// An Identity is what a folder remembers about its node.
type Identity struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	Lone   bool   `json:"lone"`
}

// Identity returns what the folder was made for. It is the zero value for a new folder.
func (d Dir) Identity() (id Identity, err error) {
	switch err := d.read(identityFile, &id); {
	case errors.Is(err, fs.ErrNotExist):
		return id, d.checkUnused()
	case err != nil:
		return id, err
	case id.Format != formatVersion:
		return id, fmt.Errorf("%s has format %d, and this gridctl reads format %d; use the release that wrote it, or another --home",
			d, id.Format, formatVersion)
	}
	return id, nil
}

// checkUnused keeps a node from taking over, and emptying, folders that are somebody else's.
func (d Dir) checkUnused() error {
	for _, dir := range d.folders() {
		if _, err := os.Lstat(dir); err == nil {
			return fmt.Errorf("%s is not a Grid data folder, yet has a %s; choose an empty folder with --home", d, filepath.Base(dir))
		}
	}
	return nil
}

func (d Dir) folders() []string {
	return []string{d.Store(), d.Plugins(), d.Scratch(), d.Views(), d.Outputs()}
}

// Prepare readies a locked folder for a node. A folder that was made for another kind of node is
// refused untouched: JetStream would delete a lone node's data on joining a cluster.
func (d Dir) Prepare(name string, lone bool) error {
	was, err := d.Identity()
	switch {
	case err != nil:
		return err
	case was.Format != 0 && was.Lone && !lone:
		return fmt.Errorf("%s holds a lone node's data, which a cluster cannot take over; give the cluster member a new --home", d)
	case was.Format != 0 && !was.Lone && lone:
		return fmt.Errorf("%s belongs to cluster member %s; start it with gridctl node --cluster and --join", d, was.Name)
	case was.Format != 0 && !lone && was.Name != name:
		return fmt.Errorf("%s belongs to cluster member %s, which cannot be renamed; use --name %[2]s", d, was.Name)
	}
	if now := (Identity{formatVersion, name, lone}); now != was {
		if err := d.write(identityFile, now); err != nil {
			return err
		}
	}
	err = errors.Join(os.RemoveAll(d.Scratch()), os.RemoveAll(d.Views()))
	for _, dir := range d.folders() {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	return err
}

// Token returns the folder's own token, making one the first time.
func (d Dir) Token() (token.Token, error) {
	t, err := token.ReadFile(d.path("token"))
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

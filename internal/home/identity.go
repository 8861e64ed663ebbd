package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Kind is what a folder's node stores.
type Kind string

// The kinds of node.
const (
	Lone     Kind = "lone"     // everything
	Member   Kind = "member"   // replicas of a cluster's data
	Attached Kind = "attached" // nothing: it is a client of other servers
)

// An Identity is what a folder remembers about its node.
type Identity struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	Kind   Kind   `json:"kind"`
}

// Identity returns what the folder was made for. It is the zero value for a new folder.
func (d Dir) Identity() (id Identity, err error) {
	var version struct { // another format may mean anything by the other fields
		Format int `json:"format"`
	}
	switch err := d.read(identityFile, &version); {
	case errors.Is(err, fs.ErrNotExist):
		return id, d.checkUnused()
	case err != nil:
		return id, err
	case version.Format != formatVersion:
		return id, fmt.Errorf("%s has format %d, and this gridctl reads format %d; use the release that wrote it, or another --home",
			d, version.Format, formatVersion)
	}
	if err = d.read(identityFile, &id); err == nil && !slices.Contains([]Kind{Lone, Member, Attached}, id.Kind) {
		err = fmt.Errorf("%s is damaged: it does not say what kind of node the folder is for", d.path(identityFile))
	}
	return id, err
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

// Admit refuses, without touching it, a folder that holds the data of another kind of node:
// JetStream would delete a lone node's on joining a cluster. An empty name is the folder's own.
func (d Dir) Admit(name string, kind Kind) error {
	switch was, err := d.Identity(); {
	case err != nil:
		return err
	case was.Kind == Lone && kind != Lone:
		return fmt.Errorf("%s holds a lone node's data, which a cluster cannot take over; "+
			"run gridctl backup FILE --home %[1]s, start the cluster's nodes on new folders, and run gridctl restore FILE there", d)
	case was.Kind == Member && kind != Member:
		return fmt.Errorf("%s belongs to cluster member %s; start it with gridctl node --cluster and --join, or choose another --home", d, was.Name)
	case was.Kind == Member && name != "" && name != was.Name:
		return fmt.Errorf("%s belongs to cluster member %s, which cannot be renamed; use --name %[2]s", d, was.Name)
	}
	return nil
}

// Prepare readies a locked folder for a node that it admits.
func (d Dir) Prepare(name string, kind Kind) error {
	if err := d.Admit(name, kind); err != nil {
		return err
	}
	was, err := d.Identity()
	if now := (Identity{formatVersion, name, kind}); err == nil && now != was {
		err = d.write(identityFile, now)
	}
	if err != nil {
		return err
	}
	err = errors.Join(os.RemoveAll(d.Scratch()), os.RemoveAll(d.Views()))
	for _, dir := range d.folders() {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	return err
}

package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/store"
)

// filePiece is how much of a plugin's file makes a piece.
const filePiece = 1 << 20

func (s *saver) saveDatasets(ctx context.Context) error {
	listed, err := s.conn.Store.Datasets(ctx)
	for i := 0; i < len(listed) && err == nil; i++ {
		name := listed[i].Name
		err = retake(ctx, fmt.Sprintf("dataset %q", name), func() error { return s.saveDataset(ctx, name) })
	}
	return err
}

// saveDataset leaves out a dataset that has been removed. Blocks never change, so if all can be
// read they are a true state.
func (s *saver) saveDataset(ctx context.Context, name string) error {
	d, err := s.conn.Store.Dataset(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	p := s.archive.newPart()
	for data, err := range s.conn.Store.Blocks(ctx, d.Spans) {
		if errors.Is(err, store.ErrGone) {
			return setback{err}
		} else if err == nil {
			err = s.archive.add(p, data)
		}
		if err != nil {
			return err
		}
	}
	s.index.Datasets = append(s.index.Datasets, savedDataset{Name: name, Created: d.Created, Spans: d.Spans, Part: *p})
	return nil
}

// savePlugins takes the documents too, which name plugins. If they are the same before and after
// the plugins are listed, each of those is there.
func (s *saver) savePlugins(ctx context.Context) error {
	taken := map[string]part{}
	return retake(ctx, "the plugins", func() error {
		before, err := listDocuments(ctx, s.conn.Store, pluginKinds)
		if err != nil {
			return err
		}
		if s.index.Plugins, err = s.conn.Store.Plugins(ctx); err != nil {
			return err
		}
		if s.index.Documents, err = listDocuments(ctx, s.conn.Store, pluginKinds); err != nil {
			return err
		}
		if !reflect.DeepEqual(before, s.index.Documents) {
			return errChanged
		}
		s.index.Files = map[string]part{}
		for i := 0; i < len(s.index.Plugins) && err == nil; i++ {
			err = s.savePlugin(ctx, s.index.Plugins[i], taken)
		}
		return err
	})
}

func (s *saver) savePlugin(ctx context.Context, p protocol.Plugin, taken map[string]part) error {
	for _, hash := range filesOf(p) {
		if _, ok := taken[hash]; !ok {
			file := s.archive.newPart()
			if err := withScratch(func(scratch *os.File) error { return s.saveFile(ctx, hash, scratch, file) }); err != nil {
				return s.blame(ctx, p, err)
			}
			taken[hash] = *file
		}
		s.index.Files[hash] = taken[hash]
	}
	return nil
}

// blame tells a plugin that was removed from one that cannot be read.
func (s *saver) blame(ctx context.Context, p protocol.Plugin, err error) error {
	if _, missing := s.conn.Store.Plugin(ctx, p.Binary.Hash); errors.Is(missing, store.ErrNotFound) {
		return errChanged
	}
	return fmt.Errorf("plugin %.12s: %w", p.Binary.Hash, err)
}

// saveFile goes through a scratch file, because the store may write a stretch twice.
func (s *saver) saveFile(ctx context.Context, hash string, scratch *os.File, p *part) error {
	if err := s.conn.Store.GetFile(ctx, hash, scratch); err != nil {
		return err
	}
	size, err := checkFile(scratch, hash)
	piece := make([]byte, filePiece)
	for p.Size < size && err == nil {
		piece = piece[:min(filePiece, size-p.Size)]
		if _, err = scratch.ReadAt(piece, p.Size); err == nil {
			err = s.archive.add(p, piece)
		}
	}
	return err
}

// checkFile reads a file from its start.
func checkFile(file *os.File, hash string) (size int64, err error) {
	sum := sha256.New()
	if _, err = file.Seek(0, io.SeekStart); err == nil {
		size, err = io.Copy(sum, file)
	}
	if err == nil && hex.EncodeToString(sum.Sum(nil)) != hash {
		err = fmt.Errorf("the file %.12s does not match its hash", hash)
	}
	return size, err
}

package backup

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/store"
)

// An index says what a backup holds, and in which parts. A part that it does not name is the
// remains of something that was taken again.
type index struct {
	ID         string              `json:"id"`
	Replicas   int                 `json:"replicas"` // the source's default
	Namespaces []cacheop.Namespace `json:"namespaces"`
	Caches     []savedCache        `json:"caches"`
	Datasets   []savedDataset      `json:"datasets"`
	Plugins    []protocol.Plugin   `json:"plugins"`
	Files      map[string]part     `json:"files"` // of plugins and their loaders, by hash
	Documents  documents           `json:"documents"`
	Objects    object.Catalog      `json:"sql,omitzero"`
}

type savedCache struct {
	Name    string         `json:"name"`
	Config  cacheop.Config `json:"config"`
	Table   cacheop.Table  `json:"table,omitzero"`
	Records int64          `json:"records"`
	Parts   []part         `json:"parts"` // one for each partition that has records
}

// A savedRecord has its key in parts, and so fits a namespace with any number of partitions.
type savedRecord struct {
	Key     affinity.Key `json:"k"`
	Value   codec.Raw    `json:"v"`
	Expires int64        `json:"x,omitempty"` // Unix milliseconds
}

type savedDataset struct {
	Name    string       `json:"name"`
	Created time.Time    `json:"created"`
	Spans   []block.Span `json:"spans"`
	Part    part         `json:"part"`
}

// filesOf returns the hashes of what a node needs to run a plugin.
func filesOf(p protocol.Plugin) []string {
	if p.Binary.Loader == "" {
		return []string{p.Binary.Hash}
	}
	return []string{p.Binary.Loader, p.Binary.Hash}
}

func (x *index) summary() Summary {
	s := Summary{Namespaces: len(x.Namespaces), Caches: len(x.Caches), Datasets: len(x.Datasets), Plugins: len(x.Plugins)}
	s.Schedules, s.SQLObjects = len(x.Documents[scheduleKind]), x.Objects.Len()
	for _, c := range x.Caches {
		s.Records += c.Records
	}
	for _, d := range x.Datasets {
		s.DatasetBytes += d.Part.Size
	}
	return s
}

// check finds what would stop a restore halfway, given the sizes of the parts that the file has.
func (x *index) check(sizes map[int]int64) error {
	if err := x.Documents.check(); err != nil {
		return err
	}
	if err := cmp.Or(x.checkParts(sizes), x.checkCaches(), x.checkDatasets(), x.checkPlugins()); err != nil {
		return damaged("its index: %w", err)
	}
	return nil
}

func (x *index) parts() (all []part) {
	for _, c := range x.Caches {
		all = append(all, c.Parts...)
	}
	for _, d := range x.Datasets {
		all = append(all, d.Part)
	}
	for _, p := range x.Files {
		all = append(all, p)
	}
	return all
}

func (x *index) checkParts(sizes map[int]int64) error {
	named := map[int]bool{}
	for _, p := range x.parts() {
		if named[p.ID] {
			return fmt.Errorf("part %d is named twice", p.ID)
		}
		if named[p.ID] = true; sizes[p.ID] != p.Size {
			return fmt.Errorf("part %d has %d bytes, not %d", p.ID, sizes[p.ID], p.Size)
		}
	}
	return nil
}

func (x *index) checkCaches() error {
	namespaces := map[string]bool{}
	for _, ns := range x.Namespaces {
		if _, err := ns.Complete(1); err != nil {
			return err
		}
		namespaces[ns.Name] = true
	}
	for _, c := range x.Caches {
		short, namespace, err := cacheop.ParseName(c.Name)
		if err := cmp.Or(err, c.Config.Validate()); err != nil {
			return err
		}
		if short != c.Name || !namespaces[namespace] {
			return fmt.Errorf("cache %q is in none of its namespaces", c.Name)
		}
	}
	return nil
}

func (x *index) checkDatasets() error {
	for _, d := range x.Datasets {
		if err := store.CheckName(d.Name); err != nil {
			return err
		}
		if size := block.Size(d.Spans); size != d.Part.Size {
			return fmt.Errorf("dataset %q has %d bytes, not %d", d.Name, d.Part.Size, size)
		}
	}
	return nil
}

func (x *index) checkPlugins() error {
	for _, p := range x.Plugins {
		for _, hash := range filesOf(p) {
			if x.Files[hash].Size == 0 {
				return errors.New("a plugin lacks its file")
			}
		}
	}
	return nil
}

package shuffle

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"github.com/grid/grid/internal/jobfile"
)

// A mergePlan merges extents through temporary files until few are left.
type mergePlan struct {
	extents []Extent // none empty
	budget  int
	prefix  string   // of the paths of its files
	temps   []string // the files that it has made and not yet removed
	last    Output   // of the file that it made last
}

// narrow merges the smallest extents, and no more than it must, until at most n are left.
func (p *mergePlan) narrow(ctx context.Context, n int) error {
	bySize := func(x, y Extent) int { return cmp.Compare(x.Size, y.Size) }
	slices.SortFunc(p.extents, bySize)
	for len(p.extents) > n {
		// The first merge takes the odd number, so that the later, larger ones are full.
		count := (len(p.extents)-n-1)%(fanIn(p.budget)-1) + 2
		merged, err := p.merge(ctx, p.extents[:count])
		if err != nil {
			return err
		}
		for _, e := range p.extents[:count] {
			p.removeTemp(e.Path)
		}
		at, _ := slices.BinarySearchFunc(p.extents[count:], merged, bySize)
		p.extents = slices.Insert(p.extents[count:], at, merged)
	}
	return nil
}

func (p *mergePlan) merge(ctx context.Context, extents []Extent) (Extent, error) {
	file, err := jobfile.Create(p.prefix + rand.Text())
	if err != nil {
		return Extent{}, err
	}
	p.temps = append(p.temps, file.Name())
	out := newWriter(file, p.budget)
	m := newMerger(ctx, extents, p.budget)
	defer m.close()
	for out.err == nil && m.nextKey() {
		out.key(m.key)
		for c := m.nextValue(); c != nil && out.err == nil; c = m.nextValue() {
			out.value(c.content())
		}
	}
	if err := cmp.Or(m.err, out.endRun()); err != nil {
		out.discard()
		return Extent{}, err
	}
	p.last, err = out.finish()
	return Extent{Path: file.Name(), Size: p.last.Bytes}, err
}

// removeTemp removes the file at path if the plan made it. One that stays
// costs only space, until its folder goes.
func (p *mergePlan) removeTemp(path string) {
	if i := slices.Index(p.temps, path); i >= 0 {
		_ = jobfile.Remove(path)
		p.temps = slices.Delete(p.temps, i, i+1)
	}
}

func (p *mergePlan) removeTemps() {
	for len(p.temps) > 0 {
		p.removeTemp(p.temps[0])
	}
}

package write

import (
	"bytes"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
)

// A decoder turns the rows of [plan.query] into writes.
type decoder struct {
	*plan
	actions []decodedStep
	width   int
}

// A decodedStep is a step with the place of its values in a row.
type decodedStep struct {
	*step
	from, to int
	assigner *assigner
}

func (p *plan) decoder(steps []step, columns []column.Column) (*decoder, error) {
	d := &decoder{plan: p, width: p.headWidth(&steps[0])}
	for i := range steps {
		count := len(steps[i].columns)
		if steps[i].verb == statement.Fail {
			count = 1
		}
		d.actions, d.width = append(d.actions, decodedStep{step: &steps[i], from: d.width, to: d.width + count}), d.width+count
	}
	if named := steps[0].named; len(columns) != d.width {
		return nil, p.wrongCount(named, named+len(columns)-d.width)
	}
	for i, s := range d.actions {
		d.actions[i].assigner = newAssigner(p.target, s.columns, columns[s.from:s.to])
	}
	return d, nil
}

// headWidth returns how many cells come before the values.
func (p *plan) headWidth(first *step) int {
	switch {
	case p.change.Verb == statement.Merge:
		return 4
	case first.verb == statement.Insert:
		return 0
	case p.needsRecord(first):
		return 3
	default:
		return 2
	}
}

func (d *decoder) decode(rows []byte, each func(write) error) (err error) {
	for cells := make([]codec.Raw, d.width); len(rows) > 0; {
		if rows, err = column.CutRow(rows, cells); err != nil {
			return err
		}
		w, err := d.write(cells)
		if err == nil {
			err = each(w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) write(cells []codec.Raw) (write, error) {
	s, head := &d.actions[0], cells
	if d.change.Verb == statement.Merge {
		s, head = &d.actions[tokenOf(cells[0]).Int()], cells[1:]
	}
	values := cells[s.from:s.to]
	switch s.verb {
	case statement.Insert:
		return d.inserted(s.step, s.assigner, values)
	case statement.Fail:
		return write{}, invalid("a row of the MERGE met the condition for ERROR: %s", tokenOf(values[0]).Data)
	}
	w, err := d.found(head, d.needsRecord(s.step))
	if err != nil || s.verb == statement.Delete {
		return w, err
	}
	return s.assigner.update(w, values)
}

// found returns the deletion of the record that a row is about.
func (d *decoder) found(head []codec.Raw, withRecord bool) (w write, err error) {
	cache := &d.target.Cache
	w.verb, w.generation = statement.Delete, tokenOf(head[1]).Uint()
	w.Address, err = cache.Address(cache.AppendKey(nil, string(tokenOf(head[0]).Data)))
	if withRecord {
		w.record = bytes.Clone(tokenOf(head[2]).Data)
	}
	return w, err
}

func (p *plan) inserted(s *step, a *assigner, cells []codec.Raw) (write, error) {
	w, err := a.insert(cells)
	if p.change.Sink {
		w.verb = overwrite
	}
	if on := p.change.OnConflict; on != nil && on.Verb == statement.Update && p.onConflict == nil {
		w.replace = a.replacement(cells[:s.named])
	}
	return w, err
}

// tokenOf returns the beginning of a cell. An empty cell is nil, as an empty [codec.Raw] is.
func tokenOf(cell codec.Raw) *codec.Token {
	t := &codec.Token{Kind: codec.Nil}
	if len(cell) > 0 {
		_, _ = t.Read(cell) // a damaged one is refused where it is stored
	}
	return t
}

package task

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
)

// HighestValue is an order for [KeyedTask.Top], of the rows of a [MapReduce].
func HighestValue[K any, V cmp.Ordered](a, b Entry[K, V]) int { return cmp.Compare(b.Value, a.Value) }

// A ranking picks the first n rows in an order.
type ranking[Row any] struct {
	n     int
	order func(a, b Row) int
}

func (r ranking[Row]) check() error {
	if r.n < 1 || r.order == nil {
		return errors.New("Top needs a number from 1 up, and an order") //nolint:staticcheck // a method's name
	}
	return nil
}

// A podium holds the best rows so far, and some that may be. Of equal rows, the earlier is better.
type podium[Row any] struct {
	ranking[Row]
	form     form[Row]
	entrants []entrant[Row]
	full     bool // the first n are sorted
}

// An entrant is a snapshot of a row.
type entrant[Row any] struct {
	row     Row
	encoded []byte
}

func (p *podium[Row]) admits(row Row) bool { return !p.full || p.order(row, p.entrants[p.n-1].row) < 0 }

func (p *podium[Row]) offer(row Row) error {
	if !p.admits(row) {
		return nil
	}
	e, err := p.snapshot(row)
	if err == nil {
		p.keep(e)
	}
	return err
}

// snapshot stands apart from offer so that only the rows that are kept go to the heap.
func (p *podium[Row]) snapshot(row Row) (e entrant[Row], err error) {
	if e.encoded, err = p.form.append(nil, &row); err == nil {
		err = p.form.decode(e.encoded, &e.row)
	}
	if err == nil && p.order(row, e.row) != p.order(row, row) {
		err = p.form.blame(errors.New(`the order of Top looks at something that does not travel, such as a field tagged json:"-"`))
	}
	return e, err
}

func (p *podium[Row]) offerEncoded(encoded []byte) error {
	e := entrant[Row]{encoded: bytes.Clone(encoded)}
	err := p.form.decode(e.encoded, &e.row)
	if err == nil && p.admits(e.row) {
		p.keep(e)
	}
	return err
}

func (p *podium[Row]) keep(e entrant[Row]) {
	if p.entrants = append(p.entrants, e); len(p.entrants)/2 >= p.n {
		p.cull()
	}
}

// cull leaves the best rows, and returns them in order.
func (p *podium[Row]) cull() []entrant[Row] {
	slices.SortStableFunc(p.entrants, func(a, b entrant[Row]) int { return p.order(a.row, b.row) })
	if p.full = len(p.entrants) >= p.n; p.full {
		p.entrants = slices.Delete(p.entrants, p.n, len(p.entrants))
	}
	return p.entrants
}

// final picks the run's rows from the best of each job.
func (o rowOutput[Row]) final(a *step.Attempt, j protocol.ReadJob) (protocol.Part, error) {
	for i := range j.Spans {
		j.Spans[i].Layout.Format = block.Rows // so that a pair is read whole
	}
	return o.write(j.Desk.Output, func(rows *rowWriter[Row]) error {
		return readRecords(a, j, nil, func(row codec.Raw) error { return rows.pass(row) })
	})
}

package task

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
	form form[Row]
	rows []Row
	full bool // the first n are sorted
}

func (p *podium[Row]) offer(row Row) error {
	if p.full && p.order(row, p.rows[p.n-1]) >= 0 {
		return nil
	}
	return p.keep(row)
}

// keep adds a snapshot. It stands apart from offer so that only rows that are kept go to the heap.
func (p *podium[Row]) keep(row Row) error {
	encoded, err := p.form.append(nil, &row)
	if err != nil {
		return err
	}
	var snapshot Row
	if err := p.form.decode(encoded, &snapshot); err != nil {
		return err
	}
	if p.rows = append(p.rows, snapshot); len(p.rows)/2 >= p.n {
		p.cull()
	}
	return nil
}

// cull leaves the best rows, in order.
func (p *podium[Row]) cull() {
	slices.SortStableFunc(p.rows, p.order)
	if p.full = len(p.rows) >= p.n; p.full {
		p.rows = slices.Delete(p.rows, p.n, len(p.rows))
	}
}

// final picks the run's rows from the best of each job.
func (o rowOutput[Row]) final(a *step.Attempt, j protocol.ReadJob) (protocol.Part, error) {
	return runTransform(a, j, func(_ context.Context, row Row, emit func(Row)) error { emit(row); return nil }, o)
}

package sql

import (
	"context"
	"errors"
	"slices"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/plan"
)

// maxBroadcastBytes catches a table that has grown since the plan, or whose rows are large.
const maxBroadcastBytes = 64 << 20

// exchange runs the plan's exchanges, and leaves their rows at the site.
func (s *selection) exchange(ctx context.Context, here *site) error {
	for _, broadcasts := range []bool{true, false} {
		if !slices.ContainsFunc(s.plan.Exchanges, func(e plan.Exchange) bool { return e.Broadcast == broadcasts }) {
			continue
		}
		jobs, err := s.stage(broadcasts)
		if err == nil {
			err = s.gather(ctx, jobs, here)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stage shares out the exchanges that are broadcast, or the others. Each node gets one job.
func (s *selection) stage(broadcasts bool) (*fragments, error) {
	jobs := &fragments{}
	for i, e := range s.plan.Exchanges {
		if e.Broadcast != broadcasts {
			continue
		}
		partitions, err := s.partitionsOf(&e)
		if err == nil {
			err = jobs.share(s.Router, s.tables[e.Table].cache, partitions, s.query.Prefer, func(f *fragment, own []int) {
				t := task{Query: e.Query, Exchange: i, Partitions: make([][]int, len(s.tables))}
				for at, table := range s.tables {
					if t.Partitions[at] = own; table.Cache.Replicated {
						t.Partitions[at] = []int{0}
					}
				}
				f.Tasks = append(f.Tasks, t)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

// partitionsOf returns those that can give an exchange a row.
func (s *selection) partitionsOf(e *plan.Exchange) ([]int, error) {
	partitions, err := s.reach(s.tables[e.Table])
	for _, in := range e.Inputs {
		if in.Scan != nil && in.Scan.Required && !s.tables[in.Scan.Table].Cache.Replicated {
			partitions = in.Scan.Partitions(s.tables[in.Scan.Table].Schema, s.args, partitions)
		}
	}
	return partitions, err
}

// gather runs jobs that make rows.
func (s *selection) gather(ctx context.Context, jobs *fragments, here *site) error {
	id, in := ident.New(), &inbox{spools: map[origin]*spool{}}
	s.inboxes.Store(id, in)
	defer s.inboxes.Delete(id)
	defer in.close()
	broadcasts, err := here.broadcasts()
	if err != nil {
		return err
	}
	for _, f := range jobs.list {
		f.Asker, f.Inbox, f.Tables, f.Args, f.Broadcast = s.Self.ID, id, here.Tables, s.args, broadcasts
	}
	return s.dispatch(ctx, jobs, s.preference.Strict(), func(o *outcome) (err error) {
		for _, last := range o.Last {
			rows := in.take(origin{o.Attempt, last.Exchange})
			if here.exchanges[last.Exchange] == nil {
				here.exchanges[last.Exchange] = &spool{columns: last.Columns}
			}
			err = errors.Join(err, rows.add(last.Rows, &s.Config))
			here.exchanges[last.Exchange].adopt(rows)
			s.trace.received(last.Exchange, o, rows)
		}
		return err
	})
}

// broadcasts returns the exchanges that the site has so far, in the form that travels.
func (s *site) broadcasts() (map[int]broadcast, error) {
	all := map[int]broadcast{}
	for exchange, sp := range s.exchanges {
		if sp.bytes > maxBroadcastBytes {
			return nil, errTooLarge
		}
		pages, err := codec.Collect(sp.all())
		if err != nil {
			return nil, err
		}
		all[exchange] = broadcast{sp.columns, sp.rows, pages}
	}
	return all, nil
}

package sql

import (
	"context"
	"time"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/table"
)

const deliveryTimeout = 30 * time.Second

// A fragment is the argument of one job: a survey, or tasks whose rows go to the node that was asked.
type fragment struct {
	Survey *survey `json:"survey,omitempty"`

	Asker     string            `json:"asker,omitempty"` // its id
	Inbox     string            `json:"inbox,omitempty"`
	Tables    []*table.Schema   `json:"tables,omitempty"`
	Args      duck.Args         `json:"args,omitempty"`
	Broadcast map[int]broadcast `json:"broadcast,omitempty"` // by exchange
	Tasks     []task            `json:"tasks,omitempty"`
}

type survey struct {
	Cache      cacheop.Info `json:"cache"`
	Partitions []int        `json:"partitions"`
}

type broadcast struct {
	Columns []column.Column `json:"columns"`
	Rows    int64           `json:"rows"`
	Pages   [][]byte        `json:"pages"`
}

// An outcome is the result of a fragment. A failure travels in it, to keep its code.
type outcome struct {
	Failure *cacheop.Failure `json:"failure,omitempty"`
	Shape   *table.Shape     `json:"shape,omitempty"`

	Attempt string     `json:"attempt,omitempty"` // under which the earlier pages were delivered
	Last    []delivery `json:"last,omitempty"`    // for each task

	Node  string        `json:"node"`
	Index string        `json:"index,omitempty"`
	Took  time.Duration `json:"took"`
}

// A delivery is a page of an exchange's rows.
type delivery struct {
	Inbox    string          `json:"inbox,omitempty"`
	Attempt  string          `json:"attempt,omitempty"`
	Exchange int             `json:"exchange"`
	Columns  []column.Column `json:"columns"`
	Rows     []byte          `json:"rows"`
}

const deliver = bus.Method[*delivery, struct{}]("rows")

// RunFragment runs a job of protocol.StepSQL.
func (s *Service) RunFragment(ctx context.Context, arg codec.Raw) (codec.Raw, error) {
	f, err := codec.Unmarshal[fragment](arg)
	if err != nil {
		return nil, err
	}
	return codec.Marshal(s.runFragment(ctx, &f))
}

func (s *Service) runFragment(ctx context.Context, f *fragment) *outcome {
	var err error
	began, o := time.Now(), &outcome{Node: s.Self.Name}
	if f.Survey != nil {
		o.Shape, err = s.shapes.Of(ctx, &f.Survey.Cache, f.Survey.Partitions)
	} else {
		err = s.runTasks(ctx, f, o)
	}
	o.Failure, o.Took = cacheop.AsFailure(err, cacheop.Invalid), time.Since(began)
	return o
}

// runTasks delivers each page but a task's last, which travels with the outcome.
func (s *Service) runTasks(ctx context.Context, f *fragment, o *outcome) error {
	here := &site{Service: s, Tables: f.Tables, Args: f.Args, exchanges: map[int]*spool{}}
	for exchange, b := range f.Broadcast {
		here.exchanges[exchange] = &spool{columns: b.Columns, rows: b.Rows, pages: b.Pages}
	}
	o.Last = make([]delivery, len(f.Tasks))
	defer func() { o.Index = here.index }()
	return here.run(ctx, f.Tasks, func(i int, columns []column.Column, rows []byte) error {
		earlier := o.Last[i]
		if o.Last[i] = (delivery{Exchange: f.Tasks[i].Exchange, Columns: columns, Rows: rows}); len(earlier.Rows) == 0 {
			return nil
		}
		if o.Attempt == "" {
			o.Attempt = ident.New()
		}
		earlier.Inbox, earlier.Attempt = f.Inbox, o.Attempt
		return s.send(ctx, f.Asker, &earlier)
	})
}

func (s *Service) send(ctx context.Context, asker string, page *delivery) error {
	if asker == s.Self.ID {
		_, err := s.receive(ctx, page)
		return err
	}
	ctx, cancel := s.Router.Roster.While(ctx, asker, deliveryTimeout)
	defer cancel()
	_, err := deliver.Call(ctx, s.Bus, asker, page)
	if err != nil && !bus.Refused(err) {
		return cacheop.Failf(cacheop.Unavailable, "node %s could not deliver its rows: %v", s.Self.Name, err)
	}
	return err
}

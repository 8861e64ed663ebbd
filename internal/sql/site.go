package sql

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/mirror"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/sql/table"
)

// A task is a query over some partitions.
type task struct {
	plan.Query
	Partitions [][]int `json:"partitions"` // by table
	Exchange   int     `json:"exchange"`   // that its rows are for
}

// A site is one node's part in a query.
type site struct {
	*Service
	Tables    []*table.Schema
	Args      duck.Args
	exchanges map[int]*spool

	asked *selection // on the node that was asked

	held  []*spool
	index string // that was used, if any
}

func (s *site) close() {
	for _, sp := range slices.AppendSeq(s.held, maps.Values(s.exchanges)) {
		sp.close()
	}
}

// A feed is an input, with its rows if they are not read from a table in DuckDB.
type feed struct {
	plan.Input
	partitions []int
	rows       *spool
}

// run runs tasks against one state of each partition.
func (s *site) run(ctx context.Context, tasks []task, take func(task int, columns []column.Column, rows []byte) error) error {
	feeds, err := s.feeds(ctx, tasks)
	if err != nil {
		return err
	}
	if len(tasks) == 1 && tasks[0].Pick != nil && feeds[0].rows != nil {
		if picker, ok := s.picker(tasks[0].Pick, feeds[0]); ok {
			return picker.run(func(columns []column.Column, rows []byte) error { return take(0, columns, rows) })
		}
	}
	e, conn, err := s.engines.connect()
	if err != nil {
		return err
	}
	defer conn.Release()
	sources, release, err := s.sources(ctx, e, conn, feeds)
	defer release()
	for i := 0; i < len(tasks) && err == nil; i++ {
		sql := tasks[i].Fill(sources[:len(tasks[i].Inputs)])
		sources = sources[len(tasks[i].Inputs):]
		err = conn.Query(ctx, sql, s.Args, func(columns []column.Column, rows []byte) error { return take(i, columns, rows) })
	}
	return err
}

// feeds returns those of all tasks, in order.
func (s *site) feeds(ctx context.Context, tasks []task) (feeds []feed, err error) {
	scans := 0
	for _, t := range tasks {
		for _, in := range t.Inputs {
			f := feed{Input: in}
			if in.Scan == nil {
				f.rows = s.exchanges[in.Exchange]
			} else {
				f.partitions, scans = in.Scan.Partitions(s.Tables[in.Scan.Table], s.Args, t.Partitions[in.Scan.Table]), scans+1
			}
			feeds = append(feeds, f)
		}
	}
	for i := range feeds {
		if scan := feeds[i].Scan; scan != nil && scan.Join == nil && err == nil {
			feeds[i].rows, err = s.fetch(ctx, &feeds[i], scans == 1)
		}
	}
	for i := range feeds {
		if scan := feeds[i].Scan; scan != nil && scan.Join != nil && err == nil {
			from := feeds[slices.IndexFunc(feeds, func(f feed) bool { return f.Token == scan.Join.Token })].rows
			feeds[i].rows, err = s.join(ctx, &feeds[i], from)
		}
	}
	return feeds, err
}

// join returns the rows of a scan whose keys are in other rows.
func (s *site) join(ctx context.Context, f *feed, from *spool) (*spool, error) {
	s.held = append(s.held, from)
	if err := from.hold(&s.Config); err != nil {
		return nil, err
	}
	keys, err := joinKeys(s.Tables[f.Scan.Table], f.Scan.Join, from)
	if err != nil {
		return nil, err
	}
	records, err := s.asked.get(ctx, f.Scan.Table, keys, f.partitions)
	if err != nil {
		return nil, err
	}
	return rowsOf(s.Tables[f.Scan.Table], f.Scan, records)
}

// fetch returns the rows of a scan if it can find its records without reading all, and else nil.
// Only a sole scan may use an index, since two lookups would see two states.
func (s *site) fetch(ctx context.Context, f *feed, sole bool) (*spool, error) {
	schema := s.Tables[f.Scan.Table]
	if f.Scan.Given {
		if rows, err := s.asked.foreignRows(ctx, f.Scan); rows != nil || err != nil {
			return rows, err
		}
	}
	var records []mirror.Record
	err := mirror.ErrTooMany
	if f.Scan.ByKey || f.Scan.Given {
		records, err = s.asked.lookUp(ctx, f.Scan, f.partitions)
	} else if name, col, ranges := chooseIndex(schema, f.Scan, s.Args); sole && name != "" {
		if records, err = s.indexes.Find(ctx, schema, col, f.partitions, ranges); err == nil {
			s.index = name
		}
	}
	if errors.Is(err, mirror.ErrTooMany) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return rowsOf(schema, f.Scan, records)
}

func rowsOf(schema *table.Schema, scan *plan.Scan, records []mirror.Record) (*spool, error) {
	var rows []byte
	reader := schema.Reader(scan.Columns)
	for i := range records {
		var misfits []table.Misfit
		if rows, misfits = reader.Append(rows, records[i].Partition, &records[i].State); len(misfits) > 0 {
			return nil, misfits[0].Err
		}
	}
	return &spool{columns: schema.Pick(scan.Columns), pages: [][]byte{rows}, rows: int64(len(records))}, nil
}

// chooseIndex prefers an index that the conditions give values for to one that they give a range for.
func chooseIndex(schema *table.Schema, scan *plan.Scan, args duck.Args) (name string, col int, ranges []mirror.Range) {
	for _, index := range schema.Cache.Table.Indexes {
		at, ok := schema.Find(index.Columns[0])
		if !ok || !mirror.Indexable(schema.Columns[at].Type.Kind) {
			continue
		}
		equal := slices.ContainsFunc(scan.Conditions, func(c plan.Condition) bool { return c.Column == at && c.Op == plan.OneOf })
		if within, narrowed := mirror.Ranges(schema.Columns[at].Type.Kind, at, scan.Conditions, args); narrowed && (name == "" || equal) {
			name, col, ranges = index.Name, at, within
		}
	}
	return name, col, ranges
}

// sources returns SQL for each feed, which holds until release.
func (s *site) sources(ctx context.Context, e *engine, conn *duck.Conn, feeds []feed) (sources []string, release func(), err error) {
	var releases []func()
	var needs []mirror.Need
	sources = make([]string, len(feeds))
	for i, f := range feeds {
		if f.rows == nil {
			needs = append(needs, mirror.Need{Schema: s.Tables[f.Scan.Table], Columns: f.Scan.Columns, Partitions: f.partitions})
			continue
		}
		sources[i], release = e.Feed(f.rows.columns, f.rows.rows, f.rows.all)
		releases = append(releases, release)
	}
	if needs != nil {
		var pinned []string
		pinned, err = e.tables.Pin(ctx, conn, needs)
		for _, source := range pinned {
			sources[slices.Index(sources, "")] = source
		}
	}
	return sources, func() {
		for _, release := range releases {
			release()
		}
	}, err
}

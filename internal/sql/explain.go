package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/object"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/write"
)

// A trace is what EXPLAIN ANALYZE measures. A nil trace measures nothing.
type trace struct {
	exchanges map[int][]string
	final     string
}

func (t *trace) received(exchange int, o *outcome, rows *spool) {
	if t != nil {
		count := 0
		rows.each(func(page []byte, _ error) bool { // the query meets that error itself
			count += countRows(page)
			return true
		})
		line := fmt.Sprintf("%s sent %s (%s) in %v%s", o.Node, english.Plural(count, "row", ""), humanize.IBytes(uint64(rows.bytes)), o.Took.Round(10*time.Microsecond), through(o.Index))
		t.exchanges[exchange] = append(t.exchanges[exchange], line)
	}
}

func (t *trace) finish(here *site, began time.Time) {
	if t != nil {
		t.final = fmt.Sprint(time.Since(began).Round(10*time.Microsecond), through(here.index))
	}
}

func through(index string) string {
	if index == "" {
		return ""
	}
	return ", through index " + index
}

func (s *session) explain(ctx context.Context, st *statement.Explain) error {
	var lines []string
	query, written := &selection{session: s}, s.query.Text
	switch of := st.Of.(type) {
	case *statement.Select:
		query.text, written = of.Text, of.Text
	case *statement.Change:
		err := s.aim(ctx, of)
		if err == nil && s.target.foreign != nil {
			query.text, _, err = plainQuery(of)
		} else if err == nil {
			query.text, err = write.Query(of, s.target.Schema)
		}
		if err != nil {
			return err
		}
		lines = []string{"Last: write the rows to " + s.target.Name + ". EXPLAIN leaves this out."}
	default:
		return errors.New("EXPLAIN takes a query, or INSERT, UPDATE, DELETE or MERGE")
	}
	steps, err := query.steps(ctx, st.Analyze)
	if err != nil {
		return s.blame(ctx, written, err)
	}
	var rows [][]any
	for _, line := range append(steps, lines...) {
		rows = append(rows, []any{line})
	}
	return s.listing(rows, text("plan"))
}

// steps says what the query does, and with analyze what it did.
func (s *selection) steps(ctx context.Context, analyze bool) (lines []string, err error) {
	given := 0
	if analyze {
		err = s.persevere(ctx, func() error {
			s.trace = &trace{exchanges: map[int][]string{}}
			return s.try(ctx, func(_ []column.Column, rows []byte) error { given += countRows(rows); return nil })
		})
	} else {
		err = s.persevere(ctx, func() error { return s.makePlan(ctx) })
	}
	if err != nil {
		return nil, err
	}
	for i := range s.plan.Exchanges {
		step, err := s.exchangeStep(ctx, i)
		if err != nil {
			return nil, err
		}
		lines = append(lines, step...)
	}
	lines = append(lines, fmt.Sprintf("On %s, the node that was asked:", s.Self.Name))
	if lines = append(lines, s.queryLines(ctx, &s.plan.Final)...); analyze {
		lines = append(lines, fmt.Sprintf("  gave %s in %s", english.Plural(given, "row", ""), s.trace.final))
	}
	return lines, nil
}

func (s *selection) exchangeStep(ctx context.Context, i int) ([]string, error) {
	e, t := &s.plan.Exchanges[i], s.tables[s.plan.Exchanges[i].Table]
	partitions, err := s.partitionsOf(e)
	if err != nil {
		return nil, err
	}
	var nodes []string
	jobs := &fragments{}
	err = jobs.share(s.Router, t.cache, partitions, s.query.Prefer, func(*fragment, []int) {})
	for _, candidates := range jobs.nodes {
		nodes = append(nodes, candidates[0])
	}
	slices.Sort(nodes)
	lines := []string{fmt.Sprintf("On %s, over %d of the %d partitions of %s:", strings.Join(nodes, ", "), len(partitions), t.Cache.Partitions(), t.Cache.Name)}
	lines = append(lines, s.queryLines(ctx, &e.Query)...)
	for _, reason := range e.Reasons {
		lines = append(lines, "  why: "+reason)
	}
	onward := ""
	if e.Broadcast {
		onward = ", and are broadcast from there"
	}
	lines = append(lines, fmt.Sprintf("  moves: these rows go to %s as %s%s", s.Self.Name, exchangeName(i), onward))
	if s.trace != nil {
		for _, line := range slices.Sorted(slices.Values(s.trace.exchanges[i])) {
			lines = append(lines, "  "+line)
		}
	}
	return lines, err
}

func exchangeName(i int) string { return fmt.Sprint("rows_", i+1) }

func (s *selection) queryLines(ctx context.Context, q *plan.Query) (lines []string) {
	names := make([]string, len(q.Inputs))
	for i, in := range q.Inputs {
		if names[i] = exchangeName(in.Exchange); in.Scan != nil {
			names[i] = s.tables[in.Scan.Table].Name
			lines = append(lines, fmt.Sprintf("  reads %s %s", names[i], s.access(ctx, in.Scan, len(q.Inputs) == 1)))
		}
	}
	return append([]string{"  " + q.Fill(names)}, lines...)
}

func (s *selection) foreignAccess(ctx context.Context, m *object.Mapping, scan *plan.Scan) string {
	source, err := s.open(ctx, m)
	if err != nil {
		return "from a source that cannot be opened: " + err.Error()
	}
	defer source.Close()
	return strings.TrimSuffix(fmt.Sprintf("from its %s: %s", m.Type, source.Pushed(s.request(m, scan))), ": ")
}

func (s *selection) access(ctx context.Context, scan *plan.Scan, sole bool) string {
	t := s.tables[scan.Table]
	if t.foreign != nil {
		return s.foreignAccess(ctx, t.foreign, scan)
	} else if scan.Join != nil {
		return "by key: a lookup on their owners of those that it is joined with, unless they are very many"
	}
	if keys, ok := scan.Keys(t.Schema, s.args); scan.ByKey && ok {
		return fmt.Sprintf("by key: a lookup of %d on their owners", len(keys))
	}
	if index, _, _ := chooseIndex(t.Schema, scan, s.args); index != "" && sole {
		return "through index " + index + ", unless very many rows match"
	}
	all := upTo(t.Cache.Partitions())
	switch needed := scan.Partitions(t.Schema, s.args, all); {
	case scan.Given:
		return "by the keys that the statement writes"
	case t.Cache.Replicated:
		return "from the node's own copy, since it is replicated"
	case len(needed) < len(all):
		return fmt.Sprintf("by a scan, pruned to %d of its partitions by its affinity key", len(needed))
	}
	return "by a scan"
}

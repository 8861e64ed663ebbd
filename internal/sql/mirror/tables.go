package mirror

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/view"
)

// Tables keeps a DuckDB table for each cache that is queried.
type Tables struct {
	Views Views
	DB    *duck.DB
	shelf shelf[string, copied] // by keyOf
}

// A Need is what one scan reads.
type Need struct {
	Schema     *table.Schema
	Columns    []int
	Partitions []int
}

// A demand is all that the scans of one cache need.
type demand struct {
	Need
	copy    *copied
	changes deltas
}

// Pin returns SQL that gives the rows for each need, and begins a transaction on the connection in
// which they stay as they are. Caches that are stored together have one state in each partition.
// It fails if a record that would be read has a field that does not fit its column.
func (t *Tables) Pin(ctx context.Context, conn *duck.Conn, needs []Need) (sources []string, err error) {
	demands := demandsOf(needs)
	for _, key := range slices.Sorted(maps.Keys(demands)) { // in one order, or two queries could wait for each other
		d := demands[key]
		var putBack func()
		if d.copy, putBack, err = t.shelf.take(ctx, key); err != nil {
			return nil, err
		}
		defer putBack()
		defer d.changes.close()
		if err := d.copy.prepare(ctx, conn, d.Schema, d.Columns); err != nil {
			return nil, err
		}
	}
	if err := t.catchUp(ctx, conn, slices.Collect(maps.Values(demands))); err != nil {
		return nil, err
	}
	for _, need := range needs {
		source, err := demands[keyOf(need.Schema)].copy.source(need)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, begin(ctx, conn, demands[keyOf(needs[0].Schema)].copy.name)
}

// begin reads a table, since DuckDB takes its snapshot only then.
func begin(ctx context.Context, conn *duck.Conn, name string) error {
	if err := conn.Exec(ctx, "BEGIN", nil); err != nil {
		return err
	}
	return conn.Exec(ctx, "FROM "+name+" LIMIT 0", nil)
}

// keyOf tells a cache from the mappings over it, one of which may have its name.
func keyOf(schema *table.Schema) string {
	return fmt.Sprintf("%s %t %s", schema.Cache.Content, schema.Mapped, schema.Name)
}

func demandsOf(needs []Need) map[string]*demand {
	demands := map[string]*demand{}
	for _, need := range needs {
		d := demands[keyOf(need.Schema)]
		if d == nil {
			d = &demand{Need: Need{Schema: need.Schema}, changes: make(deltas, need.Schema.Cache.Partitions())}
			demands[keyOf(need.Schema)] = d
		}
		d.Columns, d.Partitions = union(d.Columns, need.Columns), union(d.Partitions, need.Partitions)
	}
	return demands
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (t *Tables) catchUp(ctx context.Context, conn *duck.Conn, demands []*demand) error {
	type bucket struct {
		namespace  string
		replicated bool
	}
	together := map[bucket][]*demand{}
	for _, d := range demands {
		key := bucket{d.Schema.Cache.Namespace.Name, d.Schema.Cache.Replicated}
		together[key] = append(together[key], d)
	}
	for _, group := range together {
		if err := t.look(ctx, group); err != nil {
			return err
		}
	}
	for _, d := range demands {
		if err := d.copy.apply(ctx, t.DB, conn, d.changes); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tables) look(ctx context.Context, group []*demand) error {
	var caches []cacheop.Ref
	var partitions []int
	for _, d := range group {
		caches, partitions = append(caches, d.Schema.Cache.Pinned()), union(partitions, d.Partitions)
	}
	return t.Views.Look(ctx, caches, partitions, func(partition int, tables []*view.Table) (err error) {
		for i, d := range group {
			if err == nil && slices.Contains(d.Partitions, partition) {
				d.changes[partition], err = tables[i].Since(d.copy.parts[partition].version)
			}
		}
		return err
	})
}

// source returns the SQL for a need that the copy has caught up with.
func (c *copied) source(need Need) (string, error) {
	var conditions []string
	expiring, others := false, false
	for partition := range c.parts {
		p := &c.parts[partition]
		if !slices.Contains(need.Partitions, partition) {
			others = others || p.rows > 0
		} else if err := p.misfit(need.Columns); err != nil {
			return "", err
		}
		expiring = expiring || p.expiring
	}
	if others {
		conditions = append(conditions, inPartitions(need.Partitions))
	}
	if expiring {
		conditions = append(conditions, fmt.Sprintf("%s NOT BETWEEN 1 AND %d", table.Expires, time.Now().UnixMilli()))
	}
	names := make([]string, len(need.Columns))
	for i, at := range need.Columns {
		names[i] = column.Quote(need.Schema.Columns[at].Name)
	}
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", strings.Join(names, ", "), c.name, strings.Join(append(conditions, "true"), " AND ")), nil
}

func inPartitions(partitions []int) string {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(partitions), "[]"), " ", ", ")
	if list == "" {
		return "false"
	}
	return table.Partition + " IN (" + list + ")"
}

// Sweep drops the stale tables.
func (t *Tables) Sweep(ctx context.Context, stale Stale) {
	for _, c := range t.shelf.sweep(func(key string, idle time.Duration) bool {
		content, _, _ := strings.Cut(key, " ")
		return stale(content, idle)
	}) {
		if conn, err := t.DB.Conn(); err == nil {
			c.drop(ctx, conn)
			conn.Release()
		}
	}
}

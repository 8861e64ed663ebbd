package mirror

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/table"
	"github.com/grid/grid/internal/view"
)

const (
	pageBytes = 256 << 10

	// deadFloor keeps a small, busy table from being made again every few writes.
	deadFloor = 100_000
)

// A copied is one cache's table in DuckDB. A row is known by its partition and generation.
type copied struct {
	name    string // empty until there is a table
	schema  *table.Schema
	columns []int
	parts   []part
	dead    int // deleted rows, whose memory DuckDB keeps
}

type part struct {
	version  view.Version
	rows     int
	expiring bool
	misfits  map[uint64][]table.Misfit // by generation
}

// misfit returns the error of the oldest record that cannot give these columns, if there is one.
func (p *part) misfit(columns []int) (err error) {
	oldest := ^uint64(0)
	for generation, misfits := range p.misfits {
		for _, m := range misfits {
			if generation < oldest && slices.Contains(columns, m.Column) {
				oldest, err = generation, m.Err
			}
		}
	}
	return err
}

// prepare makes an empty table unless the present one will do. Hidden columns that repeat the whole
// record are left out until a query wants them.
func (c *copied) prepare(ctx context.Context, conn *duck.Conn, schema *table.Schema, wanted []int) error {
	if c.name != "" && c.schema.Fingerprint() == schema.Fingerprint() {
		live := 0
		for _, p := range c.parts {
			live += p.rows
		}
		if wanted = union(wanted, c.columns); len(wanted) == len(c.columns) && c.dead < live+deadFloor {
			return nil
		}
	}
	c.drop(ctx, conn)
	for at, col := range schema.Columns {
		if !col.Hidden || slices.Contains([]string{table.Partition, table.Generation, table.Expires}, col.Name) {
			wanted = union(wanted, []int{at})
		}
	}
	name := "cache_" + ident.New()
	err := conn.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", name, column.Declare(schema.Pick(wanted))), nil)
	if err == nil {
		*c = copied{name: name, schema: schema, columns: wanted, parts: make([]part, schema.Cache.Partitions())}
	}
	return err
}

// drop leaves the table to the transactions that have pinned it.
func (c *copied) drop(ctx context.Context, conn *duck.Conn) {
	if c.name != "" {
		_ = conn.Exec(context.WithoutCancel(ctx), "DROP TABLE "+c.name, nil) // it fails only in a database that is replaced
	}
	*c = copied{}
}

// apply catches up. It goes on if the query is cancelled, so that the next one need not start over.
func (c *copied) apply(ctx context.Context, db *duck.DB, conn *duck.Conn, changes deltas) error {
	if !slices.ContainsFunc(changes, func(d *view.Delta) bool { return d != nil }) {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	err := c.remove(ctx, db, conn, changes)
	if err == nil {
		source, release := db.Feed(c.schema.Pick(c.columns), 0, func() iter.Seq2[[]byte, error] { return c.added(changes) })
		err = conn.Exec(ctx, "INSERT INTO "+c.name+" SELECT * FROM "+source, nil)
		release()
	}
	if err != nil {
		c.drop(ctx, conn)
	}
	return err
}

func (c *copied) remove(ctx context.Context, db *duck.DB, conn *duck.Conn, changes deltas) error {
	partition, _ := c.schema.Find(table.Partition)
	generation, _ := c.schema.Find(table.Generation)
	identity := []int{partition, generation}
	reader := c.schema.Reader(identity)
	var anew []int
	var gone []byte
	var count int64
	for at, d := range changes {
		if d == nil {
			continue
		}
		p := &c.parts[at]
		if d.Anew && p.rows > 0 {
			anew, c.dead, *p = append(anew, at), c.dead+p.rows, part{}
		}
		for record := new(cacheop.State); d.Gone.Next(record); count++ {
			gone, _ = reader.Append(gone, at, record) // these always fit
			delete(p.misfits, record.Generation)
			p.rows, c.dead = p.rows-1, c.dead+1
		}
		p.version = d.To
	}
	if anew != nil {
		if err := conn.Exec(ctx, "DELETE FROM "+c.name+" WHERE "+inPartitions(anew), nil); err != nil {
			return err
		}
	}
	if gone == nil {
		return nil
	}
	source, release := db.Feed(c.schema.Pick(identity), count, duck.Pages(gone))
	defer release()
	return conn.Exec(ctx, fmt.Sprintf("DELETE FROM %s t USING %s g WHERE t.%[3]s = g.%[3]s AND t.%[4]s = g.%[4]s", c.name, source, table.Partition, table.Generation), nil)
}

var errEnough = errors.New("no more rows are wanted")

// added yields the rows of the new records, once.
func (c *copied) added(changes deltas) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := c.schema.Reader(c.columns)
		var page []byte
		for at, d := range changes {
			if d == nil {
				continue
			}
			err := d.EachAdded(func(record *cacheop.State) error {
				var misfits []table.Misfit
				page, misfits = reader.Append(page, at, record)
				if c.parts[at].note(record, misfits); len(page) < pageBytes {
					return nil
				}
				if !yield(page, nil) {
					return errEnough
				}
				page = make([]byte, 0, pageBytes+pageBytes/8)
				return nil
			})
			if err != nil {
				_ = errors.Is(err, errEnough) || yield(nil, err)
				return
			}
		}
		yield(page, nil)
	}
}

func (p *part) note(record *cacheop.State, misfits []table.Misfit) {
	if p.rows, p.expiring = p.rows+1, p.expiring || record.Expires != 0; len(misfits) == 0 {
		return
	}
	if p.misfits == nil {
		p.misfits = map[uint64][]table.Misfit{}
	}
	p.misfits[record.Generation] = slices.Clone(misfits)
}

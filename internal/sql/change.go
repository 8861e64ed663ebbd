package sql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/write"
)

func (s *session) change(ctx context.Context, c *statement.Change) error {
	if err := s.aim(ctx, c); err != nil {
		return err
	}
	if s.target.foreign != nil {
		return s.export(ctx, c)
	}
	var returned []cacheop.Rows // held until the count is known
	config := write.Config{Target: s.target.Schema, Args: s.args, Caches: s.Router, Select: s.selectRows}
	name := s.target.Cache.Name
	config.Synonyms = append(s.objects.Readers(name), name[strings.IndexByte(name, '.')+1:])
	changed, err := write.Run(ctx, c, config, func(columns []column.Column, rows []byte) error {
		returned = append(returned, cacheop.Rows{Columns: columns, Data: rows})
		return nil
	})
	if err != nil {
		return s.blame(ctx, s.query.Text, err)
	}
	if s.changed = &changed; returned == nil {
		return s.show(nil, nil)
	}
	for _, page := range returned {
		if err := s.show(page.Columns, page.Data); err != nil {
			return unreturned(changed, err)
		}
	}
	return nil
}

func unreturned(changed int64, cause error) *cacheop.Failure {
	return cacheop.Failf(cacheop.Unknown, "the statement wrote all its %d records, but could not return them: %v", changed, cause)
}

// aim finds the table that a statement writes.
func (s *session) aim(ctx context.Context, c *statement.Change) (err error) {
	if s.query.Local || s.query.Prefer != "" {
		return errors.New("a statement that writes reads every partition on its owner; leave out the preference and the local option")
	}
	if view, ok := s.view(c.Table); ok {
		return fmt.Errorf("%s is a view, which cannot be written", view.Name)
	}
	if s.target, err = s.table(ctx, c.Table); err != nil {
		return err
	}
	if mapping, ok := s.mapping(c.Table); ok { // the cache's own name may be another mapping's
		s.target = new(*s.target)
		s.target.Schema = new(*s.target.Schema)
		s.target.Name = mapping.Name
	}
	return nil
}

// export carries out a statement whose target is no cache.
func (s *session) export(ctx context.Context, c *statement.Change) error {
	name := s.target.Name
	p, err := s.pipeline(ctx, c, false)
	if err != nil {
		return err
	}
	defer p.Close()
	written, err := p.Table.Write(ctx, p.Columns, p.Pages(ctx), p.Overwrite)
	if err != nil {
		return fmt.Errorf("mapping %s: %w", name, err)
	}
	s.changed = &written
	return s.show(nil, nil)
}

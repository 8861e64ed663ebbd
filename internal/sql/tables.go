package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/statement"
	"github.com/grid/grid/internal/sql/table"
)

func (s *session) createTable(ctx context.Context, st *statement.CreateTable) error {
	e, err := s.engines.get()
	if err != nil {
		return err
	}
	declared, err := e.Declare(ctx, st.Body)
	if refusal, ok := errors.AsType[*duck.Error](err); ok && refusal.Position >= 0 {
		return &statement.Error{Message: refusal.Message, Position: strings.Index(s.query.Text, st.Body) + refusal.Position}
	} else if err != nil {
		return err
	}
	config, err := configOf(st, declared)
	if err != nil {
		return err
	}
	_, isView := s.view(st.Table)
	_, isMapping := s.mapping(st.Table)
	switch existing, findErr := s.find(ctx, st.Table); {
	case isView || isMapping:
		err = cacheop.Failf(cacheop.Exists, "a view or mapping is named %q already", st.Table.Table)
	case findErr == nil:
		err = cacheop.Failf(cacheop.Exists, "table %q exists already", existing.Name)
	case !cacheop.Has(findErr, cacheop.NoCache):
		return findErr
	default:
		err = s.Router.Catalog.CreateTable(ctx, st.Table.String(), config, declared.Columns)
	}
	return unless(st.IfNotExists, cacheop.Exists, err)
}

// unless drops an error that IF EXISTS or IF NOT EXISTS allows.
func unless(allowed bool, code cacheop.Code, err error) error {
	if allowed && cacheop.Has(err, code) {
		return nil
	}
	return err
}

func configOf(st *statement.CreateTable, declared duck.Declaration) (cacheop.Config, error) {
	config := cacheop.Config{Key: declared.Key, Replicated: st.Replicated}
	if len(declared.Key) == 0 {
		return config, errors.New("a table needs a PRIMARY KEY, which is the key of its records")
	}
	for _, c := range declared.Columns {
		switch err := table.CheckKey(c.Column); {
		case !table.Nameable(c.Name):
			return config, fmt.Errorf("every table has a hidden column %s; choose another name", c.Name)
		case slices.Contains(declared.Key, c.Name) && err != nil:
			return config, err
		}
	}
	if st.AffinityKey == "" {
		return config, nil
	}
	at := slices.IndexFunc(declared.Key, func(name string) bool { return strings.EqualFold(name, st.AffinityKey) })
	if at < 0 {
		return config, fmt.Errorf("the affinity key %s must be in the PRIMARY KEY (%s)", st.AffinityKey, strings.Join(declared.Key, ", "))
	}
	config.Affinity = declared.Key[at]
	return config, nil
}

func (s *session) dropTable(ctx context.Context, st *statement.DropTable) error {
	return unless(st.IfExists, cacheop.NoCache, s.administer(ctx, st.Table, cacheop.DropCache))
}

func (s *session) administer(ctx context.Context, name statement.Name, verb cacheop.Verb) error {
	_, isView := s.view(name)
	if mapping, isMapping := s.mapping(name); isView || (isMapping && !standsIn(mapping)) {
		return fmt.Errorf("%s is a view or a mapping, and no table", name)
	}
	cache, err := s.find(ctx, name)
	if err == nil && verb == cacheop.DropCache {
		err = s.unused(ctx, cache.Name)
		if user, used := s.objects.UserOf(cache.Name); used {
			err = fmt.Errorf("table %s is used by %s", cache.Name, user)
		}
	}
	if err == nil {
		_, err = s.Router.Catalog.Obey(ctx, &cacheop.Admin{Verb: verb, Name: cache.Name})
	}
	return err
}
